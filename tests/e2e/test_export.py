"""What other tools read: pprof, folded stacks and CSV."""

import csv
import gzip
import io
import os
import re
from pathlib import Path

import pytest

from harness import compile_program, record, run, tool, workload
from perf_data import BASIC, DATA_SRC, WEIGHT, Event, file_form, imported


def export(form, *options, **more):
    return run("export", "-i", "test.db", "--format", form, *options, **more)


def folded(*options):
    lines = [line.rsplit(" ", 1) for line in export("folded", *options).stdout.splitlines()]
    stacks = {stack: int(count) for stack, count in lines}
    assert len(stacks) == len(lines)
    return stacks


def pprof(*options):
    return run("tool", "pprof", *options, "test.pb.gz", program=tool("go"),
               env={"GOTOOLCHAIN": "local", "GOFLAGS": "", "HOME": os.getcwd()}).stdout


@pytest.fixture
def with_callers():
    program = compile_program("accounts", "accounts.c", flags=["-O0", "-g"])
    return record("--source", "faults", "-g", "--", program, 300, 200, 0)


def test_folded_stacks_end_in_the_object_and_its_field(with_callers):
    stacks = folded()
    assert sum(stacks.values()) == with_callers.count()
    hottest = max(stacks, key=stacks.get)
    assert re.fullmatch(r"accounts;.*main;post;\[global\] branch;struct account\.balance", hottest)
    assert stacks[hottest] == 300
    assert sum(folded("--object", "branch").values()) == 300


def test_pprof_reads_the_profile(with_callers):
    export("pprof", "-o", "test.pb.gz")
    assert gzip.decompress(Path("test.pb.gz").read_bytes())
    top = pprof("-top", "-cum", "-lines")
    assert f" of {with_callers.count()} total" in top
    assert re.search(r"^ +500 .* 500 .*% +struct account\.balance", top, re.M)
    assert re.search(r"^ +0 .* 300 .*% +\[global\] branch", top, re.M)
    assert re.search(r"^ +0 .* 200 .*% +main .*accounts\.c:\d+", top, re.M)


def test_csv_has_a_row_for_each_sample():
    capture = record("--source", "faults", "--", workload("accounts"), 300, 0, 0)
    rows = list(csv.DictReader(io.StringIO(export("csv").stdout)))
    assert [(int(row["sample_id"]), int(row["addr"], 16), row["object"], row["weight"])
            for row in rows] == capture.rows(
                "SELECT sample_id, addr, coalesce(object, ''), '' FROM samples ORDER BY 1")
    assert len(export("csv", "--object", "branch").stdout.splitlines()) == 1 + 300


def test_csv_equals_the_view_in_every_column():
    """Two recordings, with callers, libraries, first touches and several processes."""
    program = compile_program("call_paths", "call_paths.c")
    record("-g", "--first-touch", "-F", 20000, "--", program, 20_000_000, output="timer.db")
    record("-g", "--source", "faults", "--", "sh", "-c", f"{program}; {program}",
           output="faults.db")
    run("merge", "-o", "test.db", "timer.db", "faults.db")
    for options, condition in (([], "1"), (["--capture", 2], "capture_id = 2")):
        view = run("sql", "-i", "test.db", "--format", "csv",
                   f"SELECT * FROM samples WHERE {condition}").stdout
        assert view.count("\n") > 200 and export("csv", *options).stdout == view


def test_latency_weighs_the_stacks_and_hostile_names_stay_names():
    loads = Event("cpu/mem-loads/pp", 4, 0x1cd, BASIC | WEIGHT | DATA_SRC, 10, 2)
    path = '/a;b\n\x1b[2J,"c" 7'
    imported(file_form([loads], [
        loads.comm(1, "=1+1"), loads.mmap(2, 0x1000, 4096, path),
        loads.sample(3, 0x1000, weight=300, data_src=2),
        loads.sample(4, 0xffff888000000000, weight=40, data_src=2)]))
    assert folded() == {'=1+1;[unknown];[file] /a,b??[2J,"c" 7': 3000,
                        "=1+1;[unknown];[kernel] [kernel]": 400}
    first, second = csv.DictReader(io.StringIO(export("csv").stdout))
    assert (first["comm"], second["addr"]) == ("'=1+1", "0xffff888000000000")
    assert first["object"].endswith(',"c" 7')
    export("pprof", "-o", "test.pb.gz")
    assert "3400cycles total" in pprof("-top")
    assert "of 2 total" in pprof("-top", "-sample_index=samples")


def test_a_capture_without_samples_exports_nothing():
    imported(file_form([Event()], [Event().comm(1, "idle")]))
    assert folded() == {}
    assert len(export("csv").stdout.splitlines()) == 1
    assert gzip.decompress(export("pprof", text=False).stdout)


def test_mistakes_harm_no_file():
    imported(file_form([Event()], [Event().sample(1, 0x1000)]))
    os.symlink("perf.data", "link")
    files = {name: Path(name).read_bytes() for name in os.listdir()}
    assert "pprof" in run("export", "-i", "test.db", status=2).stderr
    assert "folded" in export("fodled", status=2).stderr
    assert "capture itself" in export("csv", "-o", "test.db", status=1).stderr
    assert "symbolic link" in export("csv", "-o", "link", status=1).stderr
    assert "No such file" in export("csv", "-o", "nowhere/x", status=1).stderr
    assert "No space" in export("folded", "-o", "/dev/full", status=1).stderr
    assert "no metric" in export("folded", "--metric", "x", "-o", "perf.data", status=1).stderr
    assert {name: Path(name).read_bytes() for name in os.listdir()} == files
