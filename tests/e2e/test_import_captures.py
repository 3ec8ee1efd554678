"""Files that other people recorded on real hardware, against their known sums and against perf."""

import csv
import os
import re
import subprocess
from collections import Counter

import pytest

from harness import SHARED, shared, tool
from perf_data import imported

EXPECTED = SHARED / "captures" / "expected.tsv"
FILES = (list(csv.DictReader(EXPECTED.read_text().splitlines(), delimiter="\t"))
         if EXPECTED.exists() else [{"file": "memory/expected.tsv"}])
SUMS = {
    "samples": "count(*)",
    "with_addr": "count(addr)",
    "sum_addr_low24": "total(addr & 0xffffff)",
    "sum_weight": "total(weight)",
    "sum_phys_low24": "total(phys_addr & 0xffffff)",
    "sum_data_src_low32": "total(data_src & 0xffffffff)",
    "loads": "total(op = 'load')",
    "stores": "total(op = 'store')",
    "hitm": "total(hitm)",
}


def capture_of(name, **options):
    return imported(shared(f"captures/{name}"), **options)


@pytest.mark.parametrize("expected", FILES, ids=lambda row: row["file"])
def test_sums(expected):
    capture = capture_of(expected["file"])
    wanted = {key: int(expected[key]) for key in SUMS if expected[key]}
    found = capture.rows(f"SELECT {', '.join(SUMS[key] for key in wanted)} FROM samples")[0]
    assert dict(zip(wanted, found)) == wanted
    assert capture.rows("SELECT samples, complete FROM captures") == [(wanted["samples"], 1)]
    assert capture.count("event IS NULL OR tid IS NULL OR time_ns IS NULL") == 0
    assert "damaged" not in capture.done.stderr
    assert ("no data addresses" in capture.done.stderr) == (wanted["with_addr"] == 0)


def perf_column(path, field):
    """One field of every sample, in perf's order; None if the file lacks it."""
    done = subprocess.run([os.environ.get("LOADSTONE_TEST_PERF") or tool("perf"), "script", "-f",
                           "-G", "--ns", "-i", path, "-F", field], capture_output=True, text=True)
    return [line.strip() for line in done.stdout.splitlines()] if done.returncode == 0 else None


def first_hex(line):
    return int(line.split()[0], 16) or None


# perf's field, how to read it, and our columns.
FIELDS = [
    ("time", lambda line: int(re.sub(r"\D", "", line)), "time_ns"),
    ("pid", int, "pid"),
    ("tid", int, "tid"),
    ("comm", lambda line: None if re.fullmatch(r":\d+", line) else line, "comm"),
    ("cpu", lambda line: int(line.strip("[]")), "cpu"),
    ("event", lambda line: line[:-1], "event"),
    ("period", int, "period"),
    ("ip", first_hex, "ip"),
    ("addr", first_hex, "addr"),
    ("phys_addr", first_hex, "phys_addr"),
    ("weight", lambda line: int(line) or None, "weight"),
    ("data_src", first_hex, "data_src"),
]


def assert_rows_equal_perfs(path, capture):
    if not perf_column(path, "time"):
        pytest.skip("this perf cannot read the file; LOADSTONE_TEST_PERF names a newer one")
    known = [(name, [read(line) for line in lines]) for field, read, name in FIELDS
             if (lines := perf_column(path, field)) and all(lines)]
    rows = capture.rows(f"SELECT {', '.join(name for name, _ in known)} FROM samples")
    ours = [tuple(value % 2**64 if isinstance(value, int) else value for value in row)
            for row in rows]
    assert {"time_ns", "tid", "addr"} <= {name for name, _ in known}
    assert Counter(ours) == Counter(zip(*(values for _, values in known)))


@pytest.mark.parametrize("name", [row["file"] for row in FILES if "memory/" in row["file"]])
def test_each_sample_equals_perf_script(name):
    assert_rows_equal_perfs(shared(f"captures/{name}"), capture_of(name))


def test_nodes_are_the_recording_machines():
    capture = capture_of("memory/skylake-sp-2node-ldlat64.data")
    assert capture.rows("SELECT node, cpus FROM nodes") == [(0, "0-27,56-83"), (1, "28-55,84-111")]
    assert capture.count("cpu_node IS NOT (cpu % 56) / 28") == 0


@pytest.mark.parametrize("name, source", [("memory/broadwell-mem-loads-stores.data", "pebs"),
                                          ("memory/ivybridge-ep-2node-loads-p4986.data", "pebs"),
                                          ("memory/zen5-cycles-precise-ibs.data", "ibs"),
                                          ("layouts/zen5-perf6.18.data", "other"),
                                          ("layouts/pipe-zstd-arm64-perf6.5.data", "other")])
def test_source_is_recognised_and_no_local_binary_lends_its_names(name, source):
    capture = capture_of(name)
    assert capture.rows("SELECT source FROM samples UNION SELECT source FROM captures") == [
        (source,)]
    assert capture.count("function IS NOT NULL") == 0


def test_aux_trace_is_stepped_over():
    assert "AUX trace was skipped" in capture_of("layouts/intel-pt-auxtrace.data").done.stderr
