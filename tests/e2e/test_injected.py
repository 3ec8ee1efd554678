"""Allocations and system calls fail, one call stack at a time.

Nothing may crash, hang, leak under ASan, leave a temporary file, or change its result silently.
Each run tries a few stacks of each command, chosen by a new seed, which a failure prints.
FAULT_SEED=N chooses the same numbers again, and FAULT_SWEEP=N tries N stacks of each command.
The numbers shift a little with what was sampled, so a failure also prints its stack.
"""

import os
import random
import re
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest
from harness import (BUILD, LOADSTONE, ROOT, Capture, is_sanitized, record, run, started, tool,
                     workload)
from tmux import top

SEED = int(os.environ.get("FAULT_SEED", random.randrange(10**9)))
TRIES = int(os.environ.get("FAULT_SWEEP", 20))
EXAMPLE = BUILD / "examples" / "false_sharing"
COMMANDS = {
    "record": ["record", "-g", "-F", 10000, "--first-touch", "--",
               workload("touch"), "threads", 2, 99],
    "watch": ["record", "--watch", "counter", "--", workload("watched"), 10],
    "attach": ["record", "--source", "faults", "--duration", 0.01, "-p"],
    "import": ["import", "perf.data"],
    "analyze": ["analyze"],
    "report": ["report"],
    "json": ["report", "code", "--format", "json", "--time", "0,9"],
    "numa": ["report", "numa"],
    "sql": ["sql", "SELECT * FROM samples LIMIT 3"],
    "html": ["html", "-o", "page.html"],
    "diff": ["diff", "loadstone.db", "loadstone.db"],
    "merge": ["merge", "-o", "merged.db", "loadstone.db"],
    "export": ["export", "--format", "pprof", "-o", "profile"],
    "doctor": ["doctor", "--format", "json"],
}
# The other commands give the same result each time, so a failure that they hide shows in it.
LIVE = {"record", "watch", "attach", "doctor"}
# System calls that cannot fail as loadstone makes them, or that only clean up.
NEVER_FAILED = set("""
    clock_gettime close exit geteuid getpgid getpgrp getpid getppid getrlimit getrusage getsid
    gettid kill munmap nanosleep prctl sched_getscheduler shmctl shmdt time uname unlink
    waitid""".split())

Outcome = namedtuple("Outcome", "done stacks result")


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return record("--duration", 0.3, "--", EXAMPLE,
                  output=tmp_path_factory.mktemp("input") / "loadstone.db")


@pytest.fixture(scope="module")
def target():
    with started(workload("touch"), "idle", 2, 1) as process:
        yield process


def result_of(name, done, folder):
    if name == "html":
        return re.sub(r"nonce\W+\w+", "", (folder / "page.html").read_text())
    if name == "export":
        return (folder / "profile").read_bytes()
    if name in ("import", "analyze", "merge"):
        written = Capture(folder / ("merged.db" if name == "merge" else "loadstone.db"))
        return [written.rows(f"SELECT * FROM {view}") for view in ("samples", "threads", "fields")]
    return done.stdout


def run_failing(name, at, capture, target):
    """Fails the command's stack number `at`, or none for 0, and checks what it leaves behind."""
    folder = Path(f"{name}-{at}")
    folder.mkdir()
    shutil.copy(capture.path, folder / "loadstone.db")
    if name == "import":
        shutil.copy("perf.data", folder)
    arguments = COMMANDS[name] + [target.pid] * (name == "attach")
    done = run(*arguments, program=BUILD / "loadstone-faulty", status=None, cwd=folder,
               env={"FAULT_AT": str(at), "FAULT_LOG": "log"}, timeout=60)
    fine = done.returncode == 0 or done.returncode in (1, 2, 125) and "loadstone: " in done.stderr
    assert fine and "Sanitizer" not in done.stderr, f"status {done.returncode}: {done.stderr}"
    assert not list(folder.glob("*.tmp*")), f"a temporary file is left: {done.stderr}"
    assert Capture(folder / "loadstone.db").value("PRAGMA quick_check") == "ok", done.stderr
    stacks = int((folder / "log").read_text())
    assert ("FAULT in " in done.stderr) == (0 < at <= stacks), done.stderr
    outcome = Outcome(done, stacks, None if done.returncode else result_of(name, done, folder))
    shutil.rmtree(folder)
    return outcome


def warnings(outcome):
    return set(re.findall(r"loadstone: (?!named |wrote ).*", outcome.done.stderr))


def check_point(name, at, capture, target, unharmed):
    harmed = run_failing(name, at, capture, target)
    if name not in LIVE and harmed.done.returncode == 0 and warnings(harmed) <= warnings(unharmed):
        same = harmed.result == unharmed.result
        assert same, f"the result differs, and nothing says so: {harmed.done.stderr}"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_failure_is_survived(name, capture, target):
    if name == "import":
        run("record", "-e", "minor-faults:u", "-c", 1, "-d", "-N", "-o", "perf.data", "--",
            workload("flood"), 100, program=tool("perf"))
    unharmed = run_failing(name, 0, capture, target)
    assert unharmed.done.returncode == 0 and unharmed.stacks > 20
    points = range(1, unharmed.stacks + 1)
    failures = []
    for at in random.Random(f"{SEED} {name}").sample(points, min(len(points), TRIES)):
        try:
            check_point(name, at, capture, target, unharmed)
        except (AssertionError, subprocess.TimeoutExpired) as failure:
            failures.append(f"FAULT_SEED={SEED} FAULT_AT={at}: {failure}")
    assert not failures, "\n".join(failures)


def watch_failing(at):
    """Goes through the screens of `top` with one failure. Gives the number of stacks."""
    with top("--duration", 0.1, "--", workload("two_phases"), program=BUILD / "loadstone-faulty",
             env={"FAULT_AT": at, "FAULT_LOG": "log"}) as pane:
        for keys, sign in [([], "stopped"), (["Enter"], "stopped"),
                           (["s", "/", "a", "Enter", "?"], "> keys"), (["w", "Enter"], "saved")]:
            pane.press(*keys, "C-l")
            pane.wait(f"{sign}|modes")
        status = pane.quit()
        said = pane.screen("-J", "-S", "-200")
        assert status == 0 or status == 125 and "loadstone: " in said, f"FAULT_AT={at}: {said}"
    assert not list(Path().glob("*.tmp*"))
    return int(Path("log").read_text())


def test_top_gives_the_terminal_back_after_each_failure():
    points = range(1, watch_failing(0) + 1)
    for at in random.Random(f"{SEED} top").sample(points, min(len(points), TRIES // 5)):
        watch_failing(at)


@pytest.mark.parametrize("name", ["report", "merge"])
def test_an_injected_failure_reaches_the_command(name, capture, target):
    """Without this, the test above would pass if no call really failed."""
    assert any(run_failing(name, at, capture, target).done.returncode for at in range(1, 11))


def test_a_lack_of_descriptors_is_not_taken_for_a_missing_binary(capture):
    if is_sanitized():
        pytest.skip("the sanitizer needs descriptors of its own")
    named = []
    for limit in range(4, 12):
        shutil.copy(capture.path, "loadstone.db")
        done = run(f"--nofile={limit}", LOADSTONE, "analyze", "--force", program=tool("prlimit"),
                   status=None)
        if done.returncode == 0:
            named.append(Capture("loadstone.db").count("function LIKE 'count_%'") > 0)
            assert named[-1] or "Too many open files" in done.stderr, done.stderr
    assert set(named) == {False, True}


def test_every_system_call_can_be_failed():
    if is_sanitized():
        pytest.skip("the sanitizer makes system calls of its own")
    macros = run("-E", "-dM", "-", program=tool("gcc"), input="#include <sys/syscall.h>").stdout
    imports = run("-uD", LOADSTONE, program=tool("nm")).stdout
    made = set(re.findall(r"\bSYS_(\w+)", macros)) & set(re.findall(r" U (\w+)", imports))
    wrappers = (ROOT / "tests" / "faulty" / "faults.c").read_text()
    assert "mmap" in made
    assert not made - NEVER_FAILED - set(re.findall(r"^WRAP\([^,]+, (\w+)", wrappers, re.M))
