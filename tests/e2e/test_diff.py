"""Before and after: pairing across rebuilds, noise, findings and the gate."""

import contextlib
import csv
import io
import json
import sqlite3
from pathlib import Path

import pytest

from harness import ROOT, Capture, compile_program, record, run, shared, workload
from made_up import A, B, STORE_L1, STORES, capture_of, edit
from perf_data import BASIC, DATA_SRC, WEIGHT, Event, file_form, imported

SOURCE = (ROOT / "tests" / "workloads" / "accounts.c").read_text()
SAVINGS = "\tsavings = aligned_alloc"


def diff(*options, status=0):
    return json.loads(run("diff", "before.db", "after.db", "--format", "json", *options,
                          status=status).stdout)


def changes(rows, key="object"):
    return {row[key]: (row["verdict"], row["before"], row["after"])
            for row in rows if row["verdict"] != "noise"}


def faults(output, *pages, program=None):
    record("--source", "faults", "--", program or workload("accounts"), *pages, output=output)


def build(name, source):
    Path(f"{name}.c").write_text(source)
    return compile_program(name, Path(f"{name}.c").resolve())


def site(source, variable):
    line = source[:source.index(f"\t{variable} = aligned_alloc")].count("\n") + 1
    return f"open_books (new.c:{line})"


def test_objects_pair_up_across_a_rebuild():
    """One site moves to the very line that the other had, and the program gets a new name."""
    shifted = "char padding[1 << 20] = { 1 };\n" + SOURCE
    faults("before.db", 1000, 2000, 500, program=build("old", SOURCE))
    faults("after.db", 1000, 200, 1500, program=build("new", shifted))
    result = diff()
    found = changes(result["rows"])
    assert list(found) == [site(shifted, "savings"), site(shifted, "loans")]
    for (verdict, *costs), expected in zip(found.values(), [("better", 2000, 200),
                                                            ("worse", 500, 1500)]):
        assert verdict == expected[0] and costs == pytest.approx(expected[1:], abs=2)
    assert result["rows"][0]["object_before"].startswith("open_books (old.c:")
    branch, = (row for row in result["rows"] if row["object"] == "branch")
    assert (branch["before"], branch["after"]) == (1000, 1000)
    assert branch["share_after"] > branch["share_before"]
    assert changes(result["fields"], "field") == {"balance": ("better", 3500, 2700)}
    assert changes(diff("--by", "type")["rows"], "type")["struct account"][0] == "better"


def test_sites_that_cannot_be_told_apart_are_added_up():
    third = SOURCE.replace(SAVINGS, "\tstatic struct account *volatile spare;\n"
                           "\tspare = aligned_alloc(4096, MOST_ACCOUNTS * sizeof(*spare));\n"
                           "\tspare->balance = 1;\n" + SAVINGS)
    faults("before.db", 0, 2000, 500, program=build("old", SOURCE))
    faults("after.db", 0, 2000, 500, program=build("new", third))
    assert [row["variable"] for row in diff()["rows"][:2]] == ["savings", "loans"]
    for path in ("before.db", "after.db"):
        edit(Capture(path), "UPDATE object_rows SET variable = NULL WHERE kind = 'heap'")
    rows = diff("--fail-above", 5)["rows"]
    assert changes(rows) == {}
    assert rows[0]["object"] == "open_books (several sites)"


@pytest.mark.parametrize("source, rounds", [("faults", 0), ("timer", 1500)])
def test_two_runs_of_one_build_show_no_change(source, rounds):
    for output in ["before.db", "after.db"]:
        record("--source", source, "--", workload("accounts"), 3000, 2000, 1000, rounds,
               output=output)
    result = diff("--fail-above", 0)
    assert result["capture"]["verdict"] == "noise"
    assert len(result["rows"]) >= 3
    assert [changes(result[table]) for table in ["rows", "types", "fields"]] == [{}, {}, {}]
    assert all(finding["status"] == "stayed" for finding in result["findings"])


def test_more_work_shows_although_the_share_stays():
    for output, rounds in [("before.db", 1500), ("after.db", 12000)]:
        record("--source", "timer", "--", workload("accounts"), 4000, 0, 0, rounds, output=output)
    result = diff("--fail-above", 50, status=3)
    assert (result["rows"][0]["object"], result["rows"][0]["verdict"]) == ("branch", "worse")


def test_the_gate():
    faults("before.db", 1000, 4000, 0)
    faults("after.db", 1500, 2000, 400)
    done = run("diff", "before.db", "after.db", "--fail-above", 40, status=3)
    assert "branch grew from 1,000 to 1,500" in done.stderr and "+50%" in done.stdout
    run("diff", "before.db", "after.db", "--fail-above", 60)
    run("diff", "before.db", "after.db", "--fail-above", 40, "--noise", 60)
    run("diff", "before.db", "after.db", "--fail-above", 40, "--object", "open_books")
    table = run("diff", "before.db", "after.db", "--format", "csv").stdout
    assert next(csv.DictReader(io.StringIO(table)))["verdict"] == "better"


def test_findings_appear_and_go():
    imported(shared("captures/memory/coffeelake-c2c-false-sharing.data"), output="before.db")
    imported(shared("captures/memory/coffeelake-c2c-fixed.data"), output="after.db")
    assert ("went", "false sharing") in {(it["status"], it["kind"]) for it in diff()["findings"]}
    assert "appeared" in run("diff", "after.db", "before.db").stdout


def two_writers(output, count, apart):
    capture_of([STORES], [(STORES, n / 10000, A + n % 2 * apart,
                           dict(data_src=STORE_L1, tid=7 + n % 2, cpu=n % 2))
                          for n in range(count)], output=output)


@pytest.mark.parametrize("count, options, status", [
    (400, [], "went"), (5, [], "unknown"), (100, ["--time", "0.02,"], "unknown")])
def test_a_finding_does_not_go_for_lack_of_samples(count, options, status):
    two_writers("before.db", 800, apart=8)
    two_writers("after.db", count, apart=64)
    assert [it["status"] for it in diff(*options)["findings"]] == [status]
    backwards = run("diff", "after.db", "before.db", *options).stdout
    assert ("appeared" if status == "went" else "after.db: Findings: cannot tell") in backwards


def timed(output, *groups):
    """A timer's capture. Each group is a function, an address or 0 for none, and a count."""
    clock = Event("cpu-clock", 1, 0, period=10**6)
    places = [(0x401000 + ord(function), address) for function, address, count in groups
              for _ in range(count)]
    capture = capture_of([clock], [(clock, n / 1000, address, dict(ip=ip))
                                   for n, (ip, address) in enumerate(places)], output=output)
    edit(capture, "INSERT OR REPLACE INTO instruction_names (instruction_id, function, in_library)"
                  " SELECT id, char(ip - 0x401000), 0 FROM instructions")


@pytest.mark.parametrize("after, verdict", [
    ([("f", A, 700), ("g", 0, 800)], "noise"),                  # f's samples gained addresses
    ([("h", A, 700), ("g", 0, 800)], "noise"),                  # and f has a new name
    ([("f", A, 700), ("f", 0, 800), ("g", 0, 100)], "worse"),   # another function got faster
    ([("f", A, 3000), ("g", 0, 800)], "worse"),
    ([("f", A, 1), ("f", 0, 900), ("g", 0, 800)], "noise"),     # f's samples lost addresses
    ([("f", A, 1), ("f", 0, 700), ("g", 0, 800)], "better"),
])
def test_samples_that_only_gain_or_lose_an_address_are_no_change(after, verdict):
    timed("before.db", ("f", A, 100), ("f", 0, 800), ("g", 0, 800))
    timed("after.db", *after)
    result = diff("--fail-above", 25, status=3 if verdict == "worse" else 0)
    assert [row["verdict"] for row in result["rows"]] == [verdict]


@pytest.mark.parametrize("other, one_line, verdict", [("F", True, "noise"), ("F", False, "worse"),
                                                      ("f", True, "worse")])
def test_time_may_move_between_the_accesses_of_one_line(other, one_line, verdict):
    """f and F are two instructions of one function."""
    for output, counts in [("before.db", (50, 1000)), ("after.db", (300, 50))]:
        timed(output, ("f", A, counts[0]), (other, B, counts[1]))
        edit(Capture(output), "UPDATE instruction_names SET function = 'f', file = 'f.c',"
                              " line = iif(?, 1, unicode(function))", one_line)
    assert {row["object"]: row["verdict"] for row in diff()["rows"]} == {
        "/data/a": verdict, "/data/b": "better"}


def test_the_heap_tracker_is_no_part_of_the_total():
    for output, count in [("before.db", 100), ("after.db", 900)]:
        capture = capture_of([STORES], [(STORES, n / 1000, A if n < 200 else B,
                                         dict(data_src=STORE_L1)) for n in range(200 + count)],
                             output=output)
        edit(capture, "UPDATE object_rows SET name = '[loadstone''s heap tracker]'"
                      " WHERE name = '/data/b'")
    total = diff("--fail-above", 10)["capture"]
    assert (total["before"], total["verdict"]) == (total["after"], "noise")


def with_account(output, busy_cpus=1, **milliseconds):
    """Gives a made-up timer's capture these parts. Those of the samples must agree."""
    capture, whole_ns = Capture(output), sum(milliseconds.values()) * 10**6
    edit(capture, "UPDATE recordings SET cpu_ns = ?1, duration_ns = ?1 / ?2", whole_ns, busy_cpus)
    edit(capture, "DELETE FROM time_parts")
    for part, count in {"kernel": 0, **milliseconds}.items():
        edit(capture, "INSERT INTO time_parts VALUES (1, ?, ?, ?)", part,
             0 if part in ("kernel", "unknown") else count, count * 10**6)


@pytest.mark.parametrize("data, kernel, status", [(300, 1600, 3), (1700, 200, 0)])
def test_a_busy_machine_does_not_explain_time_that_moved_to_the_kernel(data, kernel, status):
    timed("before.db", ("f", A, 1000))
    with_account("before.db", 0.5, data=1000, kernel=100)
    timed("after.db", ("f", A, data))
    with_account("after.db", 0.5, data=data, kernel=kernel)
    diff("--fail-above", 10, status=status)


def test_time_that_was_not_sampled_before_is_no_growth():
    timed("before.db", ("f", A, 10))
    with_account("before.db", data=10, unknown=990)
    timed("after.db", ("f", A, 1000))
    with_account("after.db", data=1000)
    assert changes(diff("--fail-above", 10)["rows"]) == {}


@pytest.mark.parametrize("spin, options, status", [(600, [], 0), (600, ["--noise", 30], 3),
                                                   (1500, [], 3)])
def test_spinning_varies_more_from_run_to_run(spin, options, status):
    for output, count in [("before.db", 300), ("after.db", spin)]:
        timed(output, ("f", A, count))
        edit(Capture(output), "UPDATE accesses SET part = 'spin'")
        with_account(output, spin=count)
    diff("--fail-above", 10, *options, status=status)


def test_twice_the_time_is_noise_only_if_the_program_waited_for_cpus():
    clock = Event("cpu-clock", 1, 0, period=10**6)
    for busy_cpus, verdict in [(1, "worse"), (0.6, "noise")]:
        for output, count in [("before.db", 2000), ("after.db", 4000)]:
            synthetic(output, clock, count)
            with contextlib.closing(sqlite3.connect(output)) as db:
                db.executescript(f"UPDATE recordings SET cpu_ns = duration_ns * {busy_cpus}")
        assert diff()["capture"]["verdict"] == verdict
    assert diff("--noise", "20%")["capture"]["verdict"] == "worse"


def synthetic(output, event, count, weight=100):
    samples = [event.sample(2 + step, 0x1000, weight=weight, data_src=2) for step in range(count)]
    imported(file_form([event], [event.mmap(1, 0x1000, 4096, "/table"), *samples]), output=output)


def loads(ldlat, period):
    return Event(f"cpu/mem-loads,ldlat={ldlat}/pp", 4, 0x1cd, BASIC | WEIGHT | DATA_SRC, period, 2)


def test_costs_do_not_depend_on_the_period():
    synthetic("before.db", loads(30, 1000), 4000)
    synthetic("after.db", loads(30, 8000), 500)
    assert diff()["rows"][0]["change"] == 0
    synthetic("after.db", loads(30, 8000), 500, weight=250)
    assert changes(diff()["rows"]) == {"/table": ("worse", 4 * 10**8, 10**9)}


@pytest.mark.parametrize("event, count, reason", [(Event(), 9, "different sources"),
                                                  (loads(64, 1000), 9, "same --ldlat"),
                                                  (loads(30, 1000), 0, "no samples")])
def test_unlike_captures_are_refused(event, count, reason):
    synthetic("before.db", loads(30, 1000), 9)
    synthetic("after.db", event, count)
    done = run("diff", "before.db", "after.db", "--fail-above", 5, status=1)
    assert reason in done.stderr and not done.stdout


def test_mistakes_on_the_command_line():
    run("diff", "before.db", status=2)
    run("diff", "before.db", "after.db", "--fail-above", "much", status=2)
    run("diff", "before.db", "after.db", "--by", "colour", status=2)
    assert "does not exist" in run("diff", "before.db", "after.db", status=1).stderr
