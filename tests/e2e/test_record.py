"""The record command's contract: statuses, the output file, limits, and real programs."""

import fcntl
import os
import shutil
import signal
import socket
import sqlite3
import stat
import termios

import pytest
from harness import LOADSTONE, Capture, record, run, started, tool, unprivileged, workload


@pytest.mark.parametrize("script, status", [
    ("exit 0", 0), ("exit 7", 7), ("kill -SEGV $$", 128 + signal.SIGSEGV),
    ("kill -KILL $$", 128 + signal.SIGKILL)])
def test_status_is_the_programs(script, status):
    capture = record("--", "sh", "-c", f"echo out; {script}", status=status)
    assert capture.done.stdout == "out\n"
    assert capture.value("SELECT complete FROM captures") == 1


def test_program_inherits_nothing_of_the_recorder():
    script = "ulimit -n; grep -E 'SigBlk|SigIgn' /proc/self/status; ls /proc/self/fd"
    assert record("--", "sh", "-c", script).done.stdout == run("-c", script, program="sh").stdout


@pytest.mark.parametrize("closed", ["2>&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_closed_streams_stay_closed_and_spare_the_capture(closed):
    script = f'exec "$0" record -o test.db "$@" {closed}'
    with started("cat") as target:
        run("-c", script, LOADSTONE, "--duration", 0.01, "-p", target.pid, program="sh")
    assert Capture("test.db").value("SELECT complete FROM captures") == 1
    run("-c", script, LOADSTONE, "--", "test", "!", "-e", "/proc/self/fd/2", program="sh")


@pytest.mark.parametrize("arguments, status, complaint", [
    (["-p", 2**31 - 1], 125, "no such process"),
    (["--", "no-such-command"], 127, "not found"),
    (["--", "/dev/null"], 126, "Permission denied"),
    (["-o", "missing/x.db", "--", "echo", "ran"], 125, "cannot write missing/x.db"),
    (["-o", ".", "--", "echo", "ran"], 125, "not a regular file"),
    (["-o", "100%.db", "--", "echo", "ran"], 125, "%%"),
    ([], 125, "either a command"),
    (["-t", "12,x"], 125, "--tid takes a whole number"),
    (["-p", ""], 125, "--pid takes a whole number"),
    (["-u", "no such user"], 125, "there is no user"),
    (["-C", "3-1"], 125, "--cpu takes CPUs such as"),
    (["-C", 8000], 125, "CPU 8000 is not online"),
    (["-G", "no-such.service"], 125, "no cgroup"),
    (["-G", "x", "-p", 1], 125, "leave out -p"),
    (["-a", "--watch", "x"], 125, "--watch needs one program"),
    (["-F", "fast", "--", "true"], 125, "whole number"),
    (["-F", 10, "-c", 10, "--", "true"], 125, "only one of"),
    (["--duraton", 1, "--", "true"], 125, "did you mean '--duration'"),
    (["--source", "guess", "--", "true"], 125, "guess")])
def test_bad_input_gets_one_line_and_loses_nothing(arguments, status, complaint):
    for name in ("loadstone.db", "loadstone.db.old"):
        with open(name, "w") as file:
            file.write(name)
    done = run("record", *arguments, status=status)
    assert complaint in done.stderr and done.stderr.count("\n") == 1 and done.stdout == ""
    assert {name: open(name).read() for name in os.listdir()} == {
        "loadstone.db": "loadstone.db", "loadstone.db.old": "loadstone.db.old"}


def test_capture_is_one_private_plain_file_and_the_previous_is_kept():
    record("--", "echo", "first")
    capture = record("--", "echo", "second one")
    assert sorted(os.listdir()) == ["test.db", "test.db.old"]
    assert stat.S_IMODE(os.stat("test.db").st_mode) == 0o600
    assert capture.value("PRAGMA journal_mode") == "delete"
    assert capture.value("PRAGMA user_version") == 2
    assert capture.rows("PRAGMA foreign_key_check") == []
    assert capture.value("SELECT command FROM captures") == "echo 'second one'"
    assert Capture("test.db.old").value("SELECT command FROM captures") == "echo first"


def test_output_name_expands():
    run("record", "-o", "%h-%q{RANK}-%%?.db", "--", "true", env={"RANK": "3"})
    assert os.listdir() == [f"{socket.gethostname()}-3-%?.db"]


def test_planted_symlinks_are_not_followed():
    with open("victim", "w") as file:
        file.write("precious")
    os.symlink("victim", "link.db")
    assert "symbolic link" in run("record", "-o", "link.db", "--", "true", status=125).stderr
    record("--", "true")
    for suffix in (".old", "-wal", "-shm", "-journal"):
        os.symlink("victim", f"test.db{suffix}")
    record("--", "true")
    assert open("victim").read() == "precious"


def test_stop_after_completes_the_file_and_waits_for_the_program():
    capture = record("--source", "faults", "--stop-after", 500, "--", "sh", "-c",
                     f"{workload('flood')} 20000; sleep 0.3; exit 5", status=5)
    assert capture.rows("SELECT samples, complete FROM captures") == [(500, 1)]
    assert capture.count() == 500


def test_duration_completes_the_file_while_the_program_runs_on():
    with started(LOADSTONE, "record", "--duration", 0.2, "--", "sh", "-c", "read x; exit 3",
                 stderr=-1) as recorder:
        assert any("waiting for sh" in line for line in recorder.stderr)
        assert Capture("loadstone.db").value("SELECT complete FROM captures") == 1
        recorder.stdin.close()
        assert recorder.wait(60) == 3


@pytest.mark.parametrize("stop, whole_group", [(signal.SIGTERM, False), (signal.SIGINT, True)])
def test_signals_reach_a_launched_program(stop, whole_group):
    with started(LOADSTONE, "record", "--", workload("flood"), 1, 0, "wait", start_new_session=True,
                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as recorder:
        recorder.stdout.readline()
        (os.killpg if whole_group else os.kill)(recorder.pid, stop)
        assert recorder.wait(60) == 128 + stop
    assert Capture("loadstone.db").value("SELECT complete FROM captures") == 1


@pytest.mark.parametrize("stop, prefix", [
    (signal.SIGINT, ()), (signal.SIGINT, ("setsid",)), (signal.SIGHUP, ())])
def test_the_terminals_signals_reach_a_launched_program(stop, prefix):
    master, slave = os.openpty()

    def take_terminal():
        fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
        signal.signal(stop, signal.SIG_DFL)

    with open(master, "wb", buffering=0) as terminal, open(slave), \
            started(LOADSTONE, "record", "--", *prefix, workload("flood"), 1, 0, "wait",
                    start_new_session=True, preexec_fn=take_terminal) as recorder:
        recorder.stdout.readline()
        if stop == signal.SIGINT:
            terminal.write(b"\x03")
        else:
            terminal.close()
        assert recorder.wait(60) == 128 + stop
    assert Capture("loadstone.db").value("SELECT complete FROM captures") == 1


def test_short_run_says_what_to_change():
    assert "too few samples" in record("--", "true").done.stderr


def test_status_line_is_shown_only_on_a_terminal():
    command = f"{LOADSTONE} record -- sleep 0.8"
    shown = run("-qec", command, "/dev/null", program=tool("script"), env={"TERM": "xterm"},
                stdin=-3, text=False).stdout
    assert b" samples, 1 threads, 0 lost\x1b[K" in shown
    assert "\x1b" not in record("--", "sleep", 0.3).done.stderr


@pytest.mark.parametrize("command", ["report", "analyze", "sql"])
def test_files_that_are_no_capture(command):
    with open("text", "w") as file:
        file.write("hello\n" * 100)
    sqlite3.connect("other.db").execute("CREATE TABLE t (x)").connection.close()
    record("--", "true")
    sqlite3.connect("test.db").execute("PRAGMA user_version = 999").connection.close()
    query = ["SELECT 1"] if command == "sql" else []
    for name, complaint in [("text", "not a loadstone capture"), ("absent", "does not exist"),
                            ("other.db", "not a loadstone capture"), ("test.db", "upgrade")]:
        said = run(command, "-i", name, *query, status=1).stderr
        assert complaint in said and said.count("\n") == 1


@pytest.mark.parametrize("name, arguments", [
    ("xz", ["-T2", "--block-size=300000", "-k", "input"]),
    ("sqlite3", [":memory:", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
                 "WHERE i < 400000) SELECT count(DISTINCT i * 7919 % 100003) FROM n"]),
    ("python3", ["-c", "d = {i: str(i) for i in range(900000)}; print(sum(map(len, d.values())))"])
])
def test_real_programs_without_privileges(name, arguments):
    shutil.copy(LOADSTONE, "input")
    os.truncate("input", 1 << 20)
    options = unprivileged()
    if "user" in options:
        os.chown("input", options["user"], options["group"])
    capture = record("-F", 4000, "--", tool(name), *arguments, **options)
    assert capture.count() > 100
    assert capture.share("addr IS NOT NULL") > 0.5
    assert capture.share("object IS NOT NULL", "addr_quality = 'exact'") > 0.98
    assert capture.share("module IS NOT NULL AND comm IS NOT NULL AND cpu_node IS NOT NULL") > 0.99
    assert capture.report()["rows"][0]["samples"] > 10
