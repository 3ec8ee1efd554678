"""Files that the installed perf records here and now."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import Capture, compile_program, run, started, tool, workload
from perf_data import imported
from test_import_captures import assert_rows_equal_perfs

FAULTS = ["-e", "minor-faults:u", "-c", "1", "-d", "-m", "128"]
IN_BRANCH = "object = 'branch' AND object_kind = 'global' AND function LIKE 'post%'"


@pytest.fixture(autouse=True)
def own_build_id_cache(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))


def perf_command(*options, program=None, arguments=(500, 0, 0)):
    return [tool("perf"), "record", "-q", "--no-bpf-event", "-o", "perf.data", *options, "--",
            program or workload("accounts"), *map(str, arguments)]


@pytest.fixture(scope="module", autouse=True)
def early_stream():
    """What perf wrote to a pipe, and when. It grows old while the other tests run."""
    done = subprocess.run(perf_command(*FAULTS, "-N", "-o", "-"), capture_output=True)
    return done, time.monotonic()


def perf_record(*options, **program):
    done = subprocess.run(perf_command(*options, **program), capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"perf record {' '.join(options)} fails here: {done.stderr[:200]}")


@pytest.mark.parametrize("options", ["-N", "-N -z", "-N --phys-data -W --sample-cpu",
                                     "-N --buildid-mmap -k monotonic --data-page-size",
                                     "-N --call-graph dwarf,64", "--threads"])
def test_faults(options):
    perf_record(*FAULTS, *options.split())
    capture = imported("perf.data")
    assert capture.count(IN_BRANCH) == 500
    assert capture.rows("SELECT source, lost, complete FROM captures") == [("faults", 0, 1)]
    if "--phys-data" in options:
        assert_rows_equal_perfs("perf.data", capture)


def test_callers_are_kept():
    program = compile_program("accounts", "accounts.c", flags=["-O0", "-g"])
    perf_record(*FAULTS, "-N", "-g", program=program)
    imported("perf.data")
    assert ";main;post;[global] branch" in run("export", "-i", "test.db", "--format",
                                               "folded").stdout


def test_straight_from_perf():
    with subprocess.Popen(perf_command(*FAULTS, "-o", "-"), stdout=subprocess.PIPE) as perf:
        done = run("import", "-", stdin=perf.stdout, status=None)
    if perf.returncode:
        pytest.skip("perf record fails here")
    assert Capture("loadstone.db").count(IN_BRANCH) == 500, done.stderr


def test_perf_inject_adds_build_ids_to_a_pipe():
    perf_record(*FAULTS, "-N")
    piped = subprocess.check_output(perf_command(*FAULTS, "-o", "-"))
    capture = imported(subprocess.check_output([tool("perf"), "inject", "-b"], input=piped))
    assert capture.value("SELECT build_id FROM modules WHERE path LIKE '%/accounts'")
    assert capture.rows("SELECT complete FROM captures") == [(1,)]


def test_perf_was_killed():
    perf_record(*FAULTS, "-N", "-o", "trial.data")
    # perf writes only when one CPU's ring is half full, so there are faults for many rings.
    script = f"for i in 1 2 3 4 5 6 7 8; do {workload('accounts')} 16000 0 0; done; echo; read line"
    with started(*perf_command(*FAULTS, "-N", program="sh", arguments=["-c", script])) as perf:
        perf.stdout.readline()
        for _ in range(3000):
            if Path("perf.data").stat().st_size > 200000:
                break
            time.sleep(0.01)
    capture = imported("perf.data", "--symfs", "/")
    assert capture.value("SELECT complete FROM captures") == 0
    assert capture.count(IN_BRANCH) > 1000
    assert "did not finish" in capture.done.stderr


def test_a_timer_with_registers_gets_addresses():
    perf_record("-N", "-e", "cpu-clock:u", "-d", "--user-regs", arguments=(8000, 0, 0, 1000))
    capture = imported("perf.data")
    assert capture.value("SELECT source FROM captures") == "timer"
    assert capture.count(IN_BRANCH) >= 20
    assert capture.share(IN_BRANCH, among="addr IS NOT NULL") > 0.8


def test_a_rebuilt_program_lends_no_names_but_its_recorded_build_does(folder):
    program = compile_program("accounts", "accounts.c")
    perf_record(*FAULTS, program=program)
    copy = folder / "root" / program.relative_to("/")
    copy.parent.mkdir(parents=True)
    shutil.copy(program, copy)
    program.unlink()
    compile_program("accounts", "accounts.c", flags=["-O0", "-g"])
    assert imported("perf.data").count(IN_BRANCH) == 500  # from perf's build-id cache

    shutil.rmtree(".debug")
    capture = imported("perf.data")
    assert capture.count("object = 'branch' OR (module = ? AND function NOT NULL)",
                         str(program)) == 0
    assert "build-id mismatch" in capture.done.stderr
    assert imported("perf.data", "--symfs", "root").count(IN_BRANCH) == 500


def test_counts_are_no_samples():
    command = [tool("perf"), "stat", "record", "-e", "minor-faults:u", "-o", "perf.data", "true"]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("perf stat fails here")
    assert "perf stat" in run("import", "perf.data", status=1).stderr


def test_old_stream_without_build_ids_names_nothing_from_local_files(early_stream):
    done, written_at = early_stream
    assert done.returncode == 0, done.stderr
    time.sleep(max(written_at + 5.5 - time.monotonic(), 0))
    capture = imported("-", input=done.stdout, text=False)
    assert capture.count() > 500 and capture.count("object = 'branch' OR function NOT NULL") == 0
