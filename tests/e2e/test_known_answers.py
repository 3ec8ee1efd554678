"""Programs with known answers, recorded with the default settings of each source that is here.

These are the tests that `contrib/setup.sh hardware` runs. Each prints its reports, for the file
that the command writes.
"""

import dataclasses
import json

import pytest

from harness import record, run, workload

SOFTWARE_PMU = 1
MILLISECONDS = 1000


@dataclasses.dataclass
class Source:
    name: str
    is_stand_in: bool

    @property
    def is_hardware(self):
        return self.name != "timer" and not self.is_stand_in

    def record(self, mode, view):
        # A stand-in's samples are page faults, which first touches would be too.
        options, more = (["--no-first-touch"], ["fault"]) if self.is_stand_in else ([], [])
        capture = record("--source", self.name, *options, "--", workload("known_answers"), mode,
                         MILLISECONDS, *more)
        print(capture.done.stderr, capture.text(), capture.text(view), sep="\n")
        return capture


@pytest.fixture(scope="module", params=["timer", "pebs", "ibs"])
def source(request):
    rows = [row for row in json.loads(run("doctor", "--format", "json").stdout)["rows"]
            if row["source"] == request.param]
    usable = [row for row in rows if row["opens"] and row["obstacle"] != "virtual machine"]
    if not usable:
        pytest.skip(f"no {request.param}: {rows[0]['cause']}: {rows[0]['fix']}")
    return Source(request.param, request.param != "timer" and usable[0]["type"] == SOFTWARE_PMU)


def check_remote(capture, node):
    in_accounts = "function = 'audit' AND object_kind = 'heap' AND mem_node NOTNULL"
    assert capture.count(in_accounts) > 50
    assert capture.share(f"mem_node = {node} AND cpu_node != {node}", in_accounts) > 0.95
    found = capture.report()["findings"][0]
    assert found["kind"] == "remote memory" and "known_answers.c" in found["subject"]
    assert "Bind it to node" in found["advice"]


def test_hot_field(source):
    capture = source.record("hot_field", "latency")
    report = capture.report()
    top = report["rows"][0]
    assert top["object"].startswith("hot_field (known_answers.c:")
    assert (top["type"], top["field"]) == ("struct account", "balance")
    assert top["share"] > 0.8 and top["field_share"] > 0.9
    if source.is_hardware:
        loads = max((rate for rate in report["rates"] if "mem-stores" not in rate["event"]),
                    key=lambda rate: rate["delivered"])
        assert loads["achieved_hz"] > loads["asked_hz"] / 2
        row = capture.report("latency")["rows"][0]
        assert 50 <= row["p50"] <= 20000 and row["ram_share"] + row["remote_level_share"] > 0.25


def test_false_sharing(source):
    row = source.record("false_sharing", "sharing").report("sharing")["rows"][0]
    assert (row["verdict"], row["object"], row["fields"]) == ("false", "counters",
                                                              ["left", "right"])


def test_padded_counters_are_not_shared(source):
    capture = source.record("padded", "sharing")
    assert capture.count("field = 'left'") > 20 and capture.count("field = 'far'") > 20
    assert capture.report("sharing")["rows"] == []


def test_heap_reuse(source):
    capture = source.record("reuse", "objects")
    in_sites = "function LIKE '%_site' AND object_kind = 'heap'"
    assert capture.count(in_sites) > 100
    assert capture.value("SELECT count(DISTINCT addr - object_offset) FROM samples WHERE"
                         " object LIKE '%_site (%'") == 1
    assert capture.share("object LIKE function || ' (%'", in_sites) >= 0.99


def test_remote_memory(source):
    if not run("remote", 0, program=workload("known_answers")).stdout:
        pytest.skip("this process may use the memory of only one NUMA node")
    capture = source.record("remote", "numa")
    check_remote(capture, int(capture.done.stdout))
