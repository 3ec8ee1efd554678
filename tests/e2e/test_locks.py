"""The finding `lock`, for locks that threads fight over."""

import os
import re
import subprocess

import pytest

from harness import ROOT, compile_program, record, tool

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one CPU")


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("locks") / "bank", "locks/bank.cpp",
                           compiler="g++", flags=["-O2", "-g", "-std=c++17"])


def recorded(*arguments):
    return record("--source", "timer", "-F", 4000, *arguments)


def only_lock(capture):
    findings = capture.report()["findings"]
    # Only the guarded data, if it lies on another line, is still true sharing.
    assert all(re.search("(balance|balance.data|log_lines) is written", it["evidence"])
               for it in findings if it["kind"] == "true sharing")
    [lock] = [it for it in findings if it["kind"] == "lock"]
    return lock


@pytest.mark.parametrize("way, name", [
    ("member", "savings.guard (std::mutex; a member of struct Account; bank.cpp:"),
    ("global", "log_lock (pthread_mutex_t; bank.cpp:"),
    ("read", "names.readers (pthread_rwlock_t; a member of struct Index; bank.cpp:")])
def test_a_lock_is_named_with_its_owner(bank, way, name):
    capture = recorded("--", bank, way)
    lock = only_lock(capture)
    assert name in lock["evidence"] and "-g gives its callers" in lock["evidence"]
    text = capture.text()
    assert re.search(r"Findings\n +[\d.]+% +lock ", text) and "Kernel: cannot tell" not in text
    assert capture.report("sharing")["rows"][0]["verdict"] == "true"


@pytest.mark.skipif(os.geteuid() != 0, reason="sampling the kernel takes a right")
def test_a_lock_keeps_its_kernel_time_when_the_kernel_is_sampled(bank):
    lock = only_lock(recorded("--kernel", "--", bank, "global"))
    assert "log_lock" in lock["evidence"] and "kernel putting them to sleep" in lock["evidence"]


def test_a_lock_that_is_held_long_is_named_with_its_caller(bank):
    capture = recorded("-F", 10000, "--call-graph", "dwarf,4096", "--", bank, "held")
    evidence = only_lock(capture)["evidence"]
    assert "savings.guard" in evidence and "caller is audit (bank.cpp:" in evidence


def test_a_lock_for_each_thread_is_no_finding(bank):
    capture = recorded("--", bank, "apart")
    assert capture.share("field = 'guard'") > 0.1
    assert "lock" not in [it["kind"] for it in capture.report()["findings"]]


def test_a_rust_mutex():
    program = compile_program("bank", "locks/bank.rs", compiler="rustc", flags=["-O", "-g"])
    evidence = only_lock(recorded("--", program))["evidence"]
    assert "savings.balance (std::sync::" in evidence and "a member of bank::Account" in evidence
    assert "Its nearest known caller is bank::deposit (bank.rs:" in evidence


def test_a_go_mutex():
    subprocess.run([tool("go"), "build", "-o", "bank", ROOT / "tests/workloads/locks/bank.go"],
                   check=True, env={**os.environ, "GOTOOLCHAIN": "local", "GOFLAGS": ""})
    evidence = only_lock(recorded("--", "./bank"))["evidence"]
    assert "main.savings.guard (sync.Mutex; a member of main.account" in evidence
    assert "Its nearest known caller is main.deposit (bank.go:" in evidence
