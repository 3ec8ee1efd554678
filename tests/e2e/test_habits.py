"""Values as people type them, and perf's commands and options."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from harness import Capture, record, run, workload
from made_up import loads_and_stores


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("habits"))
        return loads_and_stores().path


@pytest.fixture
def capture(made_up):
    os.symlink(made_up, "loadstone.db")


def output(line):
    return run(*shlex.split(line)).stdout


def quickly(line, **options):
    """Records `true` without naming."""
    done = run(*shlex.split(line), "--no-analyze", "--no-heap", "true", **options)
    return Capture("loadstone.db", done)


@pytest.mark.parametrize("line, period", [
    ("record --source TIMER -F 4k", 250000),
    ("record --source timer --freq 2.5KHz", 400000),
    ("record --source timer -c 1.1M", 1100000),
    ("record --source Timer -c 250us", 250000),
    ("record --source faults --count=1e3", 1000),
    ("record -e MINOR-FAULTS -dWz -k1 --phys-data --clockid CLOCK_MONOTONIC -c 0x10", 16),
    ("mem -t load,store -p record --source faults -U -c 2k", 2000),
    ("c2c record -u -- --source faults --call-graph DWARF,16K -c 3", 3),
])
def test_rates_reach_the_event(line, period):
    events = quickly(line).report("captures")["events"]
    assert [event["period"] for event in events] == [period]


def test_max_is_the_kernels_limit():
    limit = Path("/proc/sys/kernel/perf_event_max_sample_rate")
    before = int(limit.read_text())  # the kernel lowers it when interrupts are slow
    events = quickly("record --source timer -F MAX").report("captures")["events"]
    assert 10**9 // before <= events[0]["period"] <= 10**9 // int(limit.read_text())


@pytest.mark.parametrize("size, pages", [("8", 8), ("8K", 2), ("0.1MiB", 32), ("16pages", 16)])
def test_ring_is_in_pages_unless_it_has_a_unit(size, pages):
    maps = record("--source", "faults", "--no-analyze", "-m", size, "--", "sh", "-c",
                  "grep perf_event /proc/$PPID/maps").done.stdout
    sizes = {int(end, 16) - int(start, 16) for start, end in re.findall(r"(\w+)-(\w+) r", maps)}
    assert (pages + 1) * 4096 in sizes


def test_limits_take_units():
    capture = record("--source", "faults", "--stop-after", "0.1k", "--duration", "1h30m", "--",
                     workload("touch"), "idle", 1, 1, input="")
    assert capture.count() == 100


@pytest.mark.parametrize("typed, plain", [
    ("REPORT Objects --format JSON --top ALL", "report objects --format json --top all"),
    ("report --metric SAMPLES --top 1k", "report --metric samples --top 1000"),
    ("report --metric Stores --format Csv --table ROWS", "report --metric stores --format csv"),
    ("sql HOT-Objects", "sql hot-objects"),
    ("diff loadstone.db loadstone.db --by FIELD --stdio",
     "diff loadstone.db loadstone.db --by field"),
    ("mem report --stdio --no-children -f -g none", "report"),
    ("c2c report --stdio -d tot --full-symbols", "report sharing"),
    ("evlist -v", "report captures"),
    ("report --mem-mode --sort=mem,sym", "report latency"),
    ("report -s overhead,Symbol", "report code"),
    ("report objects --sort symbol_daddr", "report objects"),
    ("report --comms made-up -C0", "report --comm made-up --cpu 0"),
    ("--no-pager -q report --form json", "report --format json"),
    ("help annotate", "report --help"),
])
def test_means_the_same(capture, typed, plain):
    assert output(typed) == output(plain) != ""


@pytest.mark.parametrize("time", ["1.5", "1.5S", "1.5e6us", "0.025m", "1s500ms", "1.5 sec"])
def test_times(capture, time):
    report = json.loads(output(f"report objects --format json --metric samples --time '{time},'"))
    assert sum(row["samples"] for row in report["rows"]) == 20


def test_annotate_takes_its_symbol_either_way(capture):
    for line in ("annotate --stdio absent", "report annotate absent"):
        assert "function named like 'absent'" in run(*line.split(), status=1).stderr
    assert output("annotate -s absent") == output("report annotate --function absent")


def test_n_adds_the_samples(capture):
    assert ["samples" in re.search(r"^ *share.*", output(line), re.M)[0]
            for line in ("report", "report -n")] == [False, True]


def test_keys_without_a_view_get_a_query_that_runs(capture):
    keys = ("sym,srcline,srcfile,dso,symbol_daddr,type,typeoff,mem,local_weight,snoop,tlb,locked,"
            "op,pid,comm,tid,cpu,node,time,dcacheline,daddr,phys_daddr,data_page_size")
    query = re.search("'(SELECT .*DESC)'", run("report", "--sort", keys, status=2).stderr)[1]
    rows = json.loads(run("sql", "--format", "json", query).stdout)["rows"]
    assert sum(row["count(*)"] for row in rows) == 150


@pytest.mark.parametrize("line, answer", [
    ("script -F ip,addr", "export --format csv"),
    ("stat -e cycles true", "does not count"),
    ("report --tui", "loadstone top -i"),
    ("list", "loadstone doctor"),
    ("mem", "needs record or report"),
    ("sharing", "loadstone report sharing"),
    ("xyzzy", "record, report"),
    ("report xyzzy", "objects, patterns"),
    ("report --top none", "or 'all'"),
    ("report --percent-limit 1", "--top N"),
    ("report -g graph", "report callers"),
    ("report --header", "report captures"),
    ("report --stdio=1", "takes no value"),
    ("report -S", "needs a value"),
    ("report --sort size", "such as sym"),
    ("report threads --sort sym", "report code"),
    ("c2c report -c pid,iaddr", "leave it out"),
    ("mem report --type store", "--metric stores"),
    ("mem -t load record true", "-e mem-loads"),
    ("record -i true", "always followed"),
    ("record -D500 true", "--time"),
    ("record -k boottime true", "CLOCK_MONOTONIC"),
    ("record -o - true", "name a file"),
    ("record -c 1ms true", "--source timer"),
    ("record -F 1.5 true", "or 'max'"),
    ("record -F 4k4 true", "or 'max'"),
    ("record -c 1e30 true", "whole number"),
    ("record -m 8,16 true", "8M"),
    ("record -m 9G true", "8M"),
    ("record --watch a+1k/1K:RW true", "1 to 32 bytes"),
    *((f"record -q --duration={time} true", "500ms")
      for time in ("", "10x", "1m30", "1s1m", "1,5", "-1s", "nan", "0s", "400d", "1e99h")),
])
def test_refusal_is_one_line_with_the_answer(line, answer):
    done = run(*line.split(), status=125 if "record" in line else 2)
    assert answer in done.stderr
    assert (done.stdout, done.stderr.count("\n"), os.listdir()) == ("", 1, [])


def test_quiet_leaves_results_and_errors(made_up):
    done = run("record", "-q", "--no-analyze", "echo", "-q")
    assert (done.stdout, done.stderr) == ("-q\n", "")
    assert run("-q", "merge", "-o", "both.db", made_up).stderr == ""
    assert Capture("both.db").count() == 150
    assert "not found" in run("record", "--quiet", "no-such-command", status=127).stderr
    assert "does not exist" in run("report", "-q", "-i", "absent.db", status=1).stderr
