"""The analyzer goes by an event's traits, and never by the name of its source."""

import platform

import pytest

from harness import BUILD, Capture, record, run, shared, view_names, workload
from made_up import A, LOAD_L1, LOADS, capture_of, edit

UNKNOWN = "unheard-of"
needs_timer = pytest.mark.skipif(platform.machine() != "x86_64", reason="the timer needs x86-64")


def hardware(name):
    run("import", shared(f"captures/memory/{name}.data"), "-o", "test.db")
    return Capture("test.db")


def all_said_about(capture):
    """Every view, and a diff with itself, with the source's name taken out."""
    said = {view: capture.report(view) for view in view_names()}
    for report in said.values():
        del report["capture"]["source"]
    for row in said["captures"]["rows"]:
        del row["source"]
    said["diff"] = run("diff", capture.path, capture.path).stdout.split(" ", 2)[2]
    return said


@pytest.mark.parametrize("make, kinds", [
    pytest.param(lambda: record("--source", "timer", "--", BUILD / "examples" / "false_sharing"),
                 {"false sharing"}, marks=needs_timer, id="timer"),
    pytest.param(lambda: record("--source", "timer", "-F", 200, "--", workload("sharing"), "store",
                                100), set(), marks=needs_timer, id="few-samples"),
    pytest.param(lambda: record("--source", "faults", "--", workload("accounts"), 300, 800, 100),
                 set(), id="faults"),
    pytest.param(lambda: record("--watch", "pair", "-c", 20, "--", workload("sharing"), "store",
                                200), {"false sharing"}, id="watch"),
    pytest.param(lambda: hardware("coffeelake-c2c-false-sharing"), {"false sharing"}, id="pebs"),
    pytest.param(lambda: hardware("zen5-cycles-precise-ibs"), set(), id="ibs"),
])
def test_a_source_under_another_name_gives_the_same_reports(make, kinds):
    capture = make()
    known = all_said_about(capture)
    assert kinds <= {finding["kind"] for finding in known["summary"]["findings"]}
    edit(capture, "UPDATE events SET source = ? WHERE NOT first_touch", UNKNOWN)
    edit(capture, "UPDATE recordings SET source = ?", UNKNOWN)
    assert capture.report()["capture"]["source"] == UNKNOWN
    assert all_said_about(capture) == known


def test_a_source_without_its_traits_is_only_a_count_of_events():
    capture = record("--source", "faults", "--", workload("accounts"), 300, 800, 100)
    assert capture.report()["capture"]["share_of"] == "page faults"
    edit(capture, "UPDATE events SET counts_faults = 0, counts_exactly = 0")
    assert capture.report()["capture"]["share_of"].endswith(" events")


def test_loads_alone_clear_a_line_only_if_stores_would_have_shown():
    capture = capture_of([LOADS], [(LOADS, n / 1000, A, dict(data_src=LOAD_L1, tid=7 + n % 2))
                                   for n in range(400)])
    edit(capture, "UPDATE accesses SET hitm = NULL")
    assert "do not say which accesses write" in capture.text("sharing")
    edit(capture, "UPDATE events SET sees_writes = 1")
    assert "No sharing found" in capture.text("sharing")
    edit(capture, "UPDATE accesses SET op = NULL")
    assert "do not say which accesses write" in capture.text("sharing")
