"""Threads, users and several processes as targets, and how reports tell processes apart."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import (Capture, attached, compile_program, record, run, started, unprivileged,
                     wait_until, workload)

TOUCH = workload("touch")
FAULTS = ("--source", "faults")
TOUCHES = "SELECT tid, count(*) FROM samples WHERE object = 'pages' GROUP BY tid"


def release(process):
    process.stdin.close()
    process.wait()


def test_a_thread_is_sampled_without_its_siblings_or_what_it_starts():
    with started(TOUCH, "idle", 3, 10) as process:
        process.stdout.readline()
        main, worker, *_ = sorted(map(int, os.listdir(f"/proc/{process.pid}/task")),
                                  key=lambda tid: tid != process.pid)
        with attached(f"{main},{worker}", *FAULTS, by="-t") as recorder:
            release(process)
            assert recorder.wait() == 0
    capture = Capture("test.db")
    assert capture.rows(TOUCHES) == [(worker, 10)]
    assert capture.count("tid NOT IN (?, ?)", main, worker) == 0
    assert {row["tid"] for row in capture.report("threads")["rows"]} == {main, worker}


def test_a_command_beside_a_target_only_sets_the_length():
    with started(TOUCH, "idle", 1, 10) as first, started(TOUCH, "idle", 1, 10) as second:
        first.stdout.readline(), second.stdout.readline()
        done = run("record", "-a", "-p", f"{first.pid} {second.pid}", *FAULTS, "--",
                   "sh", "-c", "exit 3", status=3)
        assert first.poll() is None and "-p overrides -a" in done.stderr
        pids = Capture("loadstone.db").rows("SELECT DISTINCT pid FROM threads")
        assert {pid for pid, in pids} == {first.pid, second.pid}


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to start a user's processes")
def test_a_users_processes_are_sampled_as_they_come(tmp_path):
    user = 40000 + os.getpid() % 20000  # that nobody else runs as
    as_user = {"user": user, "group": user, "extra_groups": [], "cwd": tmp_path}
    tmp_path.chmod(0o755)
    shutil.copy(TOUCH, tmp_path)
    with started("./touch", "children", 2, 10, **as_user) as early:
        early.stdout.readline()
        with attached(user, *FAULTS, by="-u") as recorder, \
                started("./touch", "children", 1, 20, **as_user) as late:
            late.stdout.readline()
            run("threads", 1, 99, program=TOUCH)
            wait_until(lambda: Capture("test.db").rows("SELECT 1 FROM threads WHERE pid = ?",
                                                       late.pid))
            release(early), release(late)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait() == 0
    assert sorted(count for _, count in Capture("test.db").rows(TOUCHES)) == [10, 10, 20]


def test_another_users_processes_name_the_right_that_is_missing():
    done = run("record", "-u", 39999, status=125, **unprivileged())
    assert "run as that user or as root" in done.stderr


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    program = compile_program(folder / "db", "targets/service.c")
    with started(program, "db: anna orders SELECT") as service:
        service.stdout.readline(), service.stdout.readline()
        child = Path(f"/proc/{service.pid}/task/{service.pid}/children").read_text()
        capture = record("-p", service.pid, "--stop-after", 300, output=folder / "test.db")
    return capture, service.pid, int(child)


def test_processes_of_one_name_go_by_their_titles(workers):
    capture, parent, child = workers
    rows = {row["pid"]: row for row in capture.report("processes")["rows"]}
    assert rows.keys() == {parent, child} and {row["comm"] for row in rows.values()} == {"db"}
    assert rows[child]["title"] == "db: anna orders SELECT"
    assert " db: anna orders SELECT " in capture.text("threads")
    assert [row["pid"] for row in capture.report("processes", "--comm", "db: anna")["rows"]] == [
        child]


def test_a_program_adds_up_its_processes(workers):
    capture = workers[0]
    row, = capture.report("programs", "--program", "db")["rows"]
    assert (row["name"], row["processes"], row["samples"], row["object"]) == ("db", 2, 300, "hot")
    assert capture.report("programs", "--program", "d")["rows"] == []


def test_each_program_of_a_process_has_its_own_stack():
    capture = record(*FAULTS, "--", "sh", "-c", f"exec {TOUCH} threads 1 1")
    stacks = capture.rows("SELECT DISTINCT comm, object FROM samples WHERE object_kind = 'stack'"
                          " AND tid = pid AND object LIKE '%tid ' || pid || ']'")
    assert {(comm, name.split(",")[0]) for comm, name in stacks} == {
        ("sh", "[stack of sh"), ("touch", "[stack of touch")}
