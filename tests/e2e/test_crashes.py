"""Whatever happens to the recorder, the program or the disk, what was written stays readable."""

import contextlib
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import (BUILD, LOADSTONE, Capture, attached, is_sanitized, record, run, started, tool,
                     unprivileged, wait_until, workload)


@contextlib.contextmanager
def recording_metronome(path):
    with started(LOADSTONE, "record", "-o", path, "--source", "faults", "--", workload("unruly"),
                 "metronome", stderr=subprocess.DEVNULL) as recorder:
        yield recorder


def kill_after(path, seconds):
    """Returns when each touch was made, and when the recorder was killed."""
    with recording_metronome(path) as recorder:
        wait_until(lambda: os.path.exists(path))
        time.sleep(seconds)
        killed_at = time.monotonic()
        recorder.kill()
        recorder.wait()
        time.sleep(0.02)
        recorder.stdin.close()
        lines = recorder.stdout.read().split()
    assert not lines or lines.pop() == "survived"
    return [float(line) for line in lines], killed_at


def check_killed(seed):
    path = f"killed-{seed}.db"
    touches, killed_at = kill_after(path, random.Random(seed).random() ** 3 * 2.5)
    capture = Capture(path)
    assert capture.value("PRAGMA integrity_check") == "ok"
    assert capture.rows("PRAGMA foreign_key_check") == []
    assert capture.rows("SELECT complete, samples FROM captures") == [(0, capture.count())]
    named = sum(row["samples"] for row in capture.report("objects")["rows"]
                if row["object"] == "beats")
    owed = sum(when < killed_at - 1 for when in touches)
    assert owed <= named <= len(touches)
    return owed


def test_kill_9_at_random_moments():
    with ThreadPoolExecutor(4) as pool:
        assert any(list(pool.map(check_killed, range(12 if is_sanitized() else 100))))


def test_killed_capture_is_recovered_when_it_is_replaced():
    kill_after("test.db", 0.8)
    stored = Capture("test.db").count()
    record("--", "true")
    assert sorted(os.listdir()) == ["test.db", "test.db.old"]
    assert Capture("test.db.old").count() == stored
    run("analyze", "-i", "test.db.old")
    assert Capture("test.db.old").count("object = 'beats'") > 0


@pytest.mark.parametrize("killed", [False, True])
def test_report_in_a_read_only_folder(killed):
    os.mkdir("shelf")
    if killed:
        with recording_metronome("shelf/test.db") as recorder:
            wait_until(lambda: "beats" in run("report", "-i", "shelf/test.db", status=None).stdout)
            recorder.kill()
    else:
        record("--source", "faults", "--", workload("unruly"), "bomb", 3, output="shelf/test.db")
    for file in Path("shelf").iterdir():
        file.chmod(0o444)
    os.chmod("shelf", 0o555)
    before = {file: file.read_bytes() for file in Path("shelf").iterdir()}
    said = run("report", "objects", "--top", "all", "-i", "shelf/test.db", **unprivileged()).stdout
    assert ("beats" if killed else "stack") in said
    assert before == {file: file.read_bytes() for file in Path("shelf").iterdir()}
    os.chmod("shelf", 0o755)


def test_others_can_read_a_recording_but_not_write_it():
    with recording_metronome("test.db") as recorder:
        wait_until(lambda: "beats" in run("report", "-i", "test.db", status=None).stdout)
        assert "another loadstone" in record("--", "true", status=125).done.stderr
        assert "being recorded" in run("analyze", "-i", "test.db", status=1).stderr
        recorder.stdin.close()
        touches = len(recorder.stdout.read().split()) - 1
        assert recorder.wait(60) == 0
    assert Capture("test.db").count("object = 'beats'") == touches


def test_recorders_that_race_for_one_output_leave_whole_files():
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda _: run("record", "--", "sleep", 0.05, status=None), range(12)))
    assert {done.returncode for done in runs} <= {0, 125}
    assert {"loadstone.db"} <= set(os.listdir()) <= {"loadstone.db", "loadstone.db.old"}
    for name in os.listdir():
        assert Capture(name).rows("SELECT * FROM pragma_integrity_check, (SELECT complete "
                                  "FROM captures)") == [("ok", 1)]


def check_cut_short(done, path):
    assert done.returncode == 125 and "stopped early" in done.stderr
    assert int(done.stdout) >= 300_000
    assert Capture(path).value("PRAGMA integrity_check") == "ok"
    totals = Capture(path).report()["capture"]
    assert not totals["complete"] and totals["samples"] > 0


def test_full_disk():
    os.mkdir("small")
    if subprocess.run([tool("unshare"), "-m", "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("mounting a small file system needs root")
    done = run("-m", "sh", "-c", f"""
        mount -t tmpfs -o size=2m none small
        {LOADSTONE} record -o small/test.db --source faults -- {workload('flood')} 300000
        status=$?; {LOADSTONE} report -i small/test.db >report; cp small/* .; exit $status""",
               program="unshare", status=None)
    assert "disk is full" in done.stderr or "No space" in done.stderr
    assert "arena" in open("report").read()
    check_cut_short(done, "test.db")


def test_file_size_limit():
    done = run("record", "--no-heap", "--source", "faults", "--", workload("flood"), 300_000,
               status=None,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20)))
    check_cut_short(done, "loadstone.db")


def test_stalled_writer_does_not_stall_the_rings():
    """Each burst fits the ring, and waits for the recorder's nap, so its speed plays no part."""
    with started(workload("flood"), 10_000, 0, "wait") as target:
        target.stdout.readline()
        with attached(target.pid, "--source", "faults", "-m", 1024) as recorder:
            with contextlib.closing(sqlite3.connect("test.db", timeout=30)) as blocker:
                blocker.execute("BEGIN IMMEDIATE")
                for line in [""] + ["+"] * 9:
                    print(line, file=target.stdin, flush=True)
                    target.stdout.readline()
                    wait_until(lambda: ") S " in Path(f"/proc/{recorder.pid}/stat").read_text())
            target.stdin.close()
            assert recorder.wait(60) == 0
    assert Capture("test.db").count("object = 'arena'") == 100_000


def test_last_loss_is_counted_without_the_kernels_count():
    with started(workload("flood"), 20_000, 0, "wait") as target:
        target.stdout.readline()
        with attached(target.pid, "--source", "faults", "-m", 2, program=BUILD / "loadstone-faulty",
                      env={**os.environ, "FAULT_OLD": "1"}) as recorder:
            recorder.send_signal(signal.SIGSTOP)
            print(file=target.stdin, flush=True)
            faults = int(target.stdout.readline())
            recorder.send_signal(signal.SIGINT)
            recorder.send_signal(signal.SIGCONT)
            assert recorder.wait(60) == 0
    assert Capture("test.db").rows("SELECT samples + lost, lost > 0 FROM captures") == [(faults, 1)]


def test_fork_bomb():
    capture = record("--source", "faults", "--", workload("unruly"), "bomb", 8)
    assert capture.value("SELECT count(*) FROM threads") == 256
    assert capture.value("SELECT count(DISTINCT pid) FROM samples WHERE object = 'beats'") == 256


def test_reused_pid_is_two_tasks():
    capture = record("--source", "faults", "--", workload("unruly"), "twins", status=None)
    if capture.done.returncode == 77:
        pytest.skip("choosing a pid needs CAP_CHECKPOINT_RESTORE")
    assert capture.rows("SELECT comm, count(*) FROM samples WHERE object = 'beats' "
                        "GROUP BY thread_id") == [("first", 10), ("second", 20)]
    assert capture.value("SELECT count(DISTINCT tid) FROM threads") == 2


def test_exec_from_a_worker_thread():
    capture = record("--source", "faults", "--", workload("unruly"), "worker-exec",
                     workload("touch"), "threads", 2, 10)
    assert capture.count("object = 'pages' AND comm = 'touch'") == 20
    assert "outlived" not in capture.done.stderr


def test_daemon_runs_on():
    script = f"setsid -f sh -c 'read x <gate; {workload('flood')} 100 >done' >&- 2>&-"
    os.mkfifo("gate")
    assert "outlived" in record("--", "sh", "-c", script).done.stderr
    Path("gate").write_text("\n")
    wait_until(lambda: os.path.exists("done") and Path("done").read_text())


def test_interrupted_analyze_leaves_the_capture_whole():
    capture = record("--source", "faults", "--", workload("touch"), "threads", 200, 50)
    query = "SELECT object, function, count(*) FROM samples GROUP BY 1, 2"
    names = capture.rows(query)
    began = time.monotonic()
    run("analyze", "-i", "test.db")
    whole = time.monotonic() - began
    for step in range(1, 11):
        with started(LOADSTONE, "analyze", "-i", "test.db", stderr=subprocess.DEVNULL):
            time.sleep(whole * step / 10)
        assert "pages" in capture.text()
        assert capture.rows(query) == names


def test_damaged_captures_give_errors_not_crashes():
    record("-F", 5000, "--", workload("flood"), 50_000)
    whole = Path("test.db").read_bytes()
    views = ["objects", "code", "threads", "fields", "numa", "sharing", "timeline", "latency"]
    for seed in range(24):
        dice, damaged = random.Random(seed), bytearray(whole)
        for _ in range(20):
            page_end = dice.randrange(len(whole) // 8192, len(whole) // 4096) * 4096 + 4095
            damaged[page_end - dice.randrange(200)] = dice.randrange(256)
        Path("damaged.db").write_bytes(damaged[:None if seed % 4 else dice.randrange(len(whole))])
        for command in (["report"], ["report", views[seed % len(views)]], ["analyze"]):
            done = run(*command, "-i", "damaged.db", status=None, timeout=60)
            assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, (seed, done.stderr)


def test_views_and_triggers_in_a_capture_are_not_run():
    record("--source", "faults", "--", workload("flood"), 100)
    shutil.copy("test.db", "honest.db")
    with contextlib.closing(sqlite3.connect("test.db")) as db:
        db.executescript("""
            DROP VIEW captures; CREATE VIEW captures AS SELECT 'forged' AS command;
            CREATE TRIGGER t AFTER DELETE ON object_rows BEGIN DELETE FROM sample_rows; END;""")
    run("analyze", "-i", "test.db")
    assert Capture("test.db").count() == Capture("honest.db").count()
    assert "flood" in run("sql", "-i", "test.db", "SELECT command FROM captures").stdout
