import csv
import json
import resource

from harness import LOADSTONE, run, unprivileged, workload
from stand_in import CPU_CLOCK, MINOR_FAULTS, core, sysfs


def diagnose(*wrapped, **options):
    found = json.loads(run(*wrapped, "doctor", "--format", "json", **options).stdout)
    return (found["machine"], {row["source"]: row for row in found["rows"]},
            {row["limit"]: row for row in found["limits"]})


def test_software_sources_deliver_the_known_addresses():
    machine, sources, _ = diagnose(env=sysfs(), **unprivileged())
    assert machine["auto_source"] == "timer"
    for name in "timer", "faults", "watch":
        row = sources[name]
        assert (row["status"], row["opens"], row["counts"]) == ("works", True, True), row
        assert row["addresses"] == "right" and row["fields"]["registers"] == row["samples"]
    for name in "pebs", "ibs":
        assert sources[name]["status"] == "unavailable" and "--source" in sources[name]["fix"]


def test_every_format_has_the_same_rows():
    env = sysfs()
    rows = list(csv.DictReader(run("doctor", "--format", "csv", env=env).stdout.splitlines()))
    assert [row["source"] for row in rows] == ["pebs", "ibs", "timer", "faults", "watch", "counter"]
    table = run("doctor", env=env).stdout
    assert "`record` will use source timer" in table
    assert all(row["source"] in table and row["cause"] in table for row in rows)
    assert "table, json or csv" in run("doctor", "--format", "xml", status=2).stderr


def test_fields_that_never_arrive_are_missing():
    machine, sources, _ = diagnose(env=sysfs(cpu=core()))
    assert machine["auto_source"] == "pebs"
    assert machine["sysfs"]["cpu/events/mem-loads"] == f"{MINOR_FAULTS},ldlat=3"
    row = sources["pebs"]
    assert (row["status"], row["addresses"], row["latencies"], row["levels"]) == (
        "limited", "right", "missing", "missing")
    assert (row["config"], row["config1"], row["precise_ip"]) == ("0x5", "0x1e", 2)

    machine, sources, _ = diagnose(env=sysfs("zeros", cpu=core(loads=CPU_CLOCK)))
    row = sources["pebs"]
    assert machine["auto_source"] == "timer"
    assert (row["status"], row["opens"], row["addresses"]) == ("unavailable", True, "missing")


def test_a_listed_event_that_does_not_open_has_the_true_errno():
    _, sources, _ = diagnose(env=sysfs(cpu=core(loads="event=0xcd")))
    assert (sources["pebs"]["opens"], sources["pebs"]["errno"]) == (False, "ENOENT")


def test_seccomp_is_told_from_other_refusals():
    machine, sources, limits = diagnose(LOADSTONE, program=workload("in_container"))
    assert machine["seccomp"] and machine["auto_source"] is None
    assert (sources["timer"]["obstacle"], sources["timer"]["errno"]) == ("seccomp", "EPERM")
    assert "--cap-add PERFMON" in sources["timer"]["fix"]
    assert limits["move_pages"]["obstacle"] == "seccomp"


def test_few_descriptors_are_named():
    _, _, limits = diagnose(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert limits["descriptors"]["status"] != "works"
    assert "ulimit -Hn" in limits["descriptors"]["fix"]
