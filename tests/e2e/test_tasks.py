"""Every thread and child process is sampled, once."""

import os
import resource
import shutil
import signal
import subprocess

import pytest
from harness import (LOADSTONE, Capture, attached, record, run, started, tool, unprivileged,
                     workload)

PAGES = 20


def counts(capture):
    """How many faults each task has in the workload's global."""
    return [n for n, in capture.rows(
        "SELECT count(*) FROM samples WHERE object = 'pages' GROUP BY thread_id")]


def attach_and_release(mode, tasks):
    with started(workload("touch"), mode, tasks, PAGES) as target:
        assert target.stdout.readline() == "ready\n"
        with attached(target.pid, "--source", "faults") as recorder:
            target.stdin.close()
            assert target.wait(60) == 0
            assert recorder.wait(60) == 0
    return Capture("test.db")


@pytest.mark.parametrize("mode, tasks", [("threads", 4), ("threads", 1000), ("forks", 30)])
def test_launched_tasks_have_exactly_their_faults(mode, tasks):
    capture = record("--source", "faults", "--", workload("touch"), mode, tasks, PAGES)
    assert counts(capture) == [PAGES] * tasks
    assert capture.value("SELECT count(*) FROM threads") == tasks + 1
    assert capture.rows("SELECT lost, complete FROM captures") == [(0, 1)]
    assert capture.value("SELECT samples FROM captures") == capture.count()
    assert capture.value("SELECT sum(samples) FROM threads") == capture.count()


def test_loading_before_main_is_sampled():
    capture = record("--source", "faults", "--", workload("touch"), "threads", 1, 1)
    assert "/ld-" in capture.value("SELECT module FROM samples ORDER BY time_ns")


def test_exec_is_followed_through_a_shell():
    script = f"{workload('touch')} threads 2 {PAGES}; exec {workload('touch')} threads 3 {PAGES}"
    capture = record("--source", "faults", "--", "sh", "-c", script)
    assert counts(capture) == [PAGES] * 5
    assert capture.rows("SELECT DISTINCT comm FROM samples WHERE object = 'pages'") == [("touch",)]
    assert capture.count("comm = 'sh'") > 0


@pytest.mark.parametrize("mode, tasks, expected", [
    ("idle", 8, 16), ("idle", 1000, 2000), ("orphans", 8, 16), ("children", 8, 8)])
def test_attached_tasks_have_exactly_their_faults(mode, tasks, expected):
    capture = attach_and_release(mode, tasks)
    assert counts(capture) == [PAGES] * expected
    assert capture.value("SELECT count(*) FROM threads") > expected
    assert capture.count("comm IS NULL OR module IS NULL") == 0


@pytest.mark.parametrize("spelling", ["-p {0}", "-p {0},{1},{0}"])
def test_several_processes_are_each_sampled_once_until_the_last_ends(spelling):
    with started(workload("touch"), "idle", 2, PAGES) as first, \
            started(workload("touch"), "idle", 3, PAGES) as second:
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        with attached(second.pid, "--source", "faults",
                      *spelling.format(first.pid, second.pid).split()) as recorder:
            for target in (first, second):
                target.stdin.close()
                assert target.wait(60) == 0
            assert recorder.wait(60) == 0
    assert counts(Capture("test.db")) == [PAGES] * 10


def test_a_named_child_of_a_named_process_is_sampled_once():
    with started(workload("touch"), "children", 3, PAGES) as target:
        assert target.stdout.readline() == "ready\n"
        child = subprocess.check_output([tool("pgrep"), "-P", str(target.pid)]).split()[0]
        with attached(f"{int(child)},{target.pid}", "--source", "faults") as recorder:
            target.stdin.close()
            assert recorder.wait(60) == 0
    assert counts(Capture("test.db")) == [PAGES] * 3


@pytest.mark.parametrize("attempt", range(8))
def test_attach_while_each_thread_creates_the_next(attempt):
    assert counts(attach_and_release("chain", 50)) == [PAGES] * 50


def as_nobody():
    """The workload, and the options to start it and the recorder, without privileges."""
    options = unprivileged()
    shutil.copy(workload("touch"), ".")
    return "./touch", {key: value for key, value in options.items() if key != "program"}, options


def limited(kind, soft, hard=None):
    return lambda: resource.setrlimit(kind, (soft, hard or resource.getrlimit(kind)[1]))


def test_soft_descriptor_limit_is_raised():
    program, user, options = as_nobody()
    with started(program, "idle", 200, PAGES, **user) as target:
        target.stdout.readline()
        with attached(target.pid, "--source", "faults", **options,
                      preexec_fn=limited(resource.RLIMIT_NOFILE, 64)) as recorder:
            target.stdin.close()
            assert recorder.wait(60) == 0
    assert counts(Capture("test.db")) == [PAGES] * 400


def test_hard_descriptor_limit_is_named_with_the_number_needed():
    if os.geteuid() != 0 and int(open("/proc/sys/kernel/perf_event_paranoid").read()) <= 0:
        pytest.skip("this user may sample CPU-wide instead")
    program, user, options = as_nobody()
    with started(program, "idle", 200, PAGES, **user) as target:
        target.stdout.readline()
        said = run("record", "--source", "faults", "-p", target.pid, status=125, **options,
                   preexec_fn=limited(resource.RLIMIT_NOFILE, 64, 64)).stderr
        assert target.poll() is None
    if os.cpu_count() > 8:
        assert "ulimit" in said
    else:
        assert "ulimit -Hn" in said and " 64" in said and said.count("\n") == 1
        assert int(said.split(" needs ")[1].split()[0]) > 200 * os.cpu_count()
    assert not os.path.exists("loadstone.db")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_an_attached_recording_and_spares_the_program(stop):
    with started(workload("touch"), "idle", 2, PAGES) as target:
        target.stdout.readline()
        with attached(target.pid) as recorder:
            recorder.send_signal(stop)
            assert recorder.wait(60) == 0
        assert Capture("test.db").value("SELECT complete FROM captures") == 1
        target.stdin.close()
        assert target.wait(60) == 0


def test_recorder_sleeps_while_exited_threads_leave_hangups():
    with started(workload("touch"), "orphans", 2, PAGES) as target:
        target.stdout.readline()
        log = "calls.txt"
        run("-f", "-o", log, "-e", "trace=epoll_wait,epoll_pwait", LOADSTONE,
            "record", "--duration", 1, "-p", target.pid, program=tool("strace"),
            env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert 0 < open(log).read().count("epoll_") < 300


def test_children_that_outlive_the_program_are_mentioned():
    capture = record("--", "sh", "-c", "sleep 2 >/dev/null 2>&1 & sleep 0.1")
    assert "outlived" in capture.done.stderr
