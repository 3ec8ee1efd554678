"""What the views count, on captures whose every sample is known."""

import csv
import io
import re

import pytest
from pytest import approx

from harness import Capture, record, run, shared, view_names
from made_up import (A, B, C, FAULTS, LOAD_L1, LOADS, STORE_L1, STORES, by_object, capture_of, edit,
                     loads_and_stores)
from perf_data import ROUND, SECOND, file_form, imported

LATENCY_A, LATENCY_B = sum(range(101)), 20 * 500


def test_shares_are_of_latency_and_stores_have_their_own():
    capture = loads_and_stores()
    report = capture.report("objects")
    assert [row["object"] for row in report["rows"]] == ["/data/b", "/data/a", "/data/c"]
    assert [row["samples"] for row in report["rows"]] == [20, 100, 30]
    assert report["rows"][0]["share"] == approx(LATENCY_B / (LATENCY_A + LATENCY_B))
    assert (report["rows"][2]["share"], report["rows"][2]["store_share"]) == (0, 1)
    assert report["capture"]["samples"] == 150
    assert "shares are load latency" in capture.text()


def test_the_periods_of_loads_and_of_stores_are_never_added():
    capture = loads_and_stores()
    for metric in "accesses", "loads":
        rows = by_object(capture.report("objects", "--metric", metric))
        assert rows["/data/a"]["share"] == approx(100 / 120)
        assert (rows["/data/c"]["share"], rows["/data/c"]["store_share"]) == (0, 1)
    assert by_object(capture.report("objects", "--metric", "stores"))["/data/c"]["share"] == 1
    loads = [(LOADS, n, A, dict(data_src=LOAD_L1)) for n in range(50)]
    stores = [(STORES, n, B, dict(data_src=STORE_L1)) for n in range(200)]
    rows = capture_of([LOADS, STORES], loads + stores).report()["rows"]
    assert [(row["share"], row["store_share"]) for row in rows] == [(1, 0), (0, 1)]
    only_stores = capture_of([LOADS, STORES], stores).report("objects", "--metric", "accesses")
    assert only_stores["rows"][0]["share"] == 1


def test_an_object_that_is_only_stored_to_stays_on_the_screen():
    capture = capture_of([LOADS, STORES], [
        *((LOADS, n, A * (4 + n), dict(weight=40, data_src=LOAD_L1)) for n in range(30)),
        (STORES, 1, C, dict(data_src=STORE_L1))])
    assert "/data/c" in capture.text()


def test_unlike_events_are_never_added():
    capture = capture_of([LOADS, FAULTS], [
        *((LOADS, n, A, dict(weight=40, data_src=LOAD_L1)) for n in range(9)),
        *((FAULTS, n, B, {}) for n in range(4))])
    report = capture.report("objects")
    assert [(row["samples"], row["share"]) for row in report["rows"]] == [(9, 1), (4, 0)]
    assert any("4 samples measure something else" in line for line in report["warnings"])
    assert by_object(capture.report("objects", "--metric", "faults"))["/data/b"]["share"] == 1
    assert "faults" in run("report", "-i", capture.path, "--metric", "x", status=1).stderr


def test_sampling_error_is_wilsons_for_equal_samples_and_none_for_a_full_count():
    samples = [(n, A if n % 4 else B) for n in range(400)]
    sampled = capture_of([LOADS], [(LOADS, n, at, dict(data_src=LOAD_L1)) for n, at in samples])
    assert sampled.report()["rows"][0]["share_error"] == approx(0.0423, abs=0.0002)
    counted = capture_of([FAULTS], [(FAULTS, n, at, {}) for n, at in samples])
    assert counted.report()["rows"][0]["share_error"] == 0


def test_latency_has_levels_and_percentiles_by_object_and_line():
    report = loads_and_stores().report("latency")
    a, b, c = (by_object(report)[f"/data/{name}"] for name in "abc")
    assert (a["p50"], a["p90"], a["p99"], a["mean"]) == (50, 90, 99, 50.5)
    assert (a["l1_share"], a["levels"], a["tlb_misses"]) == (1, {"L1": 100}, 0)
    assert (b["ram_share"], b["tlb_miss_share"], b["locked"]) == (1, 1, 5)
    assert (c["p50"], c["stores"]) == (None, 30)
    assert [(row["samples"], row["p50"]) for row in report["code"]] == [
        (20, 500), (100, 50), (30, None)]


def test_percentiles_of_a_large_capture_are_close_and_say_so():
    capture = capture_of([LOADS], [(LOADS, n / 1e5, A, dict(weight=1 + n % 100, data_src=LOAD_L1))
                                   for n in range(60000)])
    report = capture.report("latency")
    assert [report["rows"][0][key] for key in ("p50", "p90", "p99")] == approx([50, 90, 99], abs=1)
    assert any("estimated" in note for note in report["notes"])
    assert not any("estimated" in note
                   for note in capture.report("latency", "--object", "a")["notes"])


def test_a_real_capture_agrees_with_its_samples():
    capture = imported(shared("captures/memory/broadwell-mem-loads-stores.data"))
    expected = capture.rows("SELECT object_id, count(*), total(weight * period) FROM samples"
                            " WHERE object_id NOTNULL GROUP BY 1 ORDER BY 3 DESC, 1")
    whole = capture.value("SELECT total(weight * period) FROM samples")
    rows = {row["object_id"]: row for row in capture.report("latency")["rows"]}
    assert len(rows) == len(expected) > 5
    for object_id, samples, latency in expected:
        assert rows[object_id]["samples"] == samples
        assert rows[object_id]["share"] == approx(latency / whole)


@pytest.mark.parametrize("arguments, expected", [
    (["--tid", 7], {"/data/b": 20}),
    (["--tid", "7,4242", "--pid", 4242], {"/data/a": 100, "/data/b": 20, "/data/c": 30}),
    (["--tid", 4242, "--tid", 7], {"/data/a": 100, "/data/b": 20, "/data/c": 30}),
    (["--time", "0.495,1105ms"], {"/data/a": 50, "/data/c": 11}),
    (["--time", "1.9,"], {"/data/b": 20}),
    (["--time", ",5", "--object", "c"], {"/data/c": 30}),
    (["--object", "/data/a"], {"/data/a": 100}),
    (["--comm", "made-up", "--tid", 4242], {"/data/a": 100, "/data/c": 30}),
    (["--comm", "made"], {}),
    (["--function", "absent"], {}),
    (["--pid", 1], {}),
    (["--object", "absent"], {}),
    (["--type", "absent"], {}),
])
def test_filters_apply_to_every_view(arguments, expected):
    capture = loads_and_stores()
    for view in ("summary", "objects", "latency", "timeline"):
        rows = capture.report(view, *arguments)["rows"]
        assert {row["object"]: row["samples"] for row in rows} == expected
    for view in ("code", "threads", "captures"):
        report = capture.report(view, *arguments)
        assert sum(row["samples"] for row in report["rows"]) == sum(expected.values())
        assert expected or report["warnings"]


def test_a_replaced_value_is_not_dropped_in_silence():
    done = run("report", "-i", loads_and_stores().path, "--object", "a", "--object", "b")
    assert "/data/b" in done.stdout and "'b' was used, and 'a' was not" in done.stderr


def test_top_limits_data_only_when_given():
    capture = capture_of([FAULTS], [(FAULTS, n, A * (1 + n), {}) for n in range(33)])
    assert len(capture.report("objects")["rows"]) == 33
    assert len(capture.report("objects", "--top", 2)["rows"]) == 2
    assert "and 13 more" in capture.text("objects")
    assert capture.text("objects", "--top", "all").count("/data/") == 33


@pytest.mark.parametrize("arguments", [[], ["--pid", 4242]])
def test_timeline_puts_samples_in_their_slices(arguments):
    report = loads_and_stores().report("timeline", *arguments)
    width = report["slices"]["width_ns"] / 1e9
    for name, start, end in (("a", 0, 1), ("c", 1, 1.3), ("b", 2, 2.2)):
        row = by_object(report)[f"/data/{name}"]
        assert sum(row["slice_samples"]) == row["samples"]
        assert sum(row["slice_shares"]) == approx(row["share"], abs=1e-4)
        busy = [n * width for n, samples in enumerate(row["slice_samples"]) if samples]
        assert (busy[0], busy[-1]) == approx((start, end), abs=2 * width)


def test_offsets_stand_in_for_fields():
    report = loads_and_stores().report("fields")
    assert report["rows"] == []
    assert {(row["object"], row["offset"], row["stride"]) for row in report["offsets"]} == {
        ("/data/a", 8, 64), ("/data/b", 16, None), ("/data/c", 0, None)}


def test_addresses_that_lost_their_index_give_no_offset():
    capture = loads_and_stores()
    edit(capture, "UPDATE instructions SET index_lost = 1")
    edit(capture, "UPDATE accesses SET addr_quality = 'nearby'")
    assert capture.report("fields")["offsets"] == []


def test_an_offset_has_all_its_samples_whatever_else_their_code_touches():
    def loads(count, address, ip):
        return [(LOADS, 0, address, dict(data_src=LOAD_L1, ip=ip))] * count

    capture = capture_of([LOADS], loads(10, A + 8, 0x401000) + loads(20, A + 24, 0x402000)
                         + loads(50, A + 8, 0x403000) + loads(20, A + 3, 0x403000))
    assert [(row["offset"], row["samples"]) for row in capture.report("fields")["offsets"]] == [
        (8, 60), (3, 20), (24, 20)]
    assert re.search(r"\+8 +60%", capture.text())


def test_offsets_of_a_large_capture_are_close_and_say_so():
    capture = capture_of([FAULTS], [(FAULTS, n / 1e5, A + (8 if n % 4 else 3), {})
                                    for n in range(1000)])
    edit(capture, "INSERT INTO sample_rows (time_ns, phase_id, access_id, instruction_id,"
                  " region_id, offset) SELECT s.time_ns, s.phase_id, s.access_id, s.instruction_id,"
                  " s.region_id, s.offset FROM sample_rows t, sample_rows s WHERE t.id <= 110")
    report = capture.report("fields")
    assert [row["share"] for row in report["offsets"]] == approx([0.75, 0.25], abs=0.01)
    assert any("estimated" in note for note in report["notes"])


def test_strays_give_a_line_neither_its_op_nor_its_field():
    capture = capture_of([LOADS], [
        *((LOADS, n, A + 8 * n, dict(data_src=LOAD_L1)) for n in range(97)),
        (LOADS, 0, B, dict(data_src=LOAD_L1)), (LOADS, 0, C, dict(data_src=STORE_L1)),
        (LOADS, 0, A, dict(data_src=STORE_L1))])
    edit(capture, "INSERT INTO types (id, identity, name) VALUES (1, 'x', 'struct stray')")
    edit(capture, "UPDATE facts SET type_id = 1 WHERE samples = 1")
    [row] = capture.report("code")["rows"]
    assert (row["op"], row["object"], row["type"]) == ("load", "/data/a", None)


def test_the_heap_tracker_is_ranked_only_on_request():
    capture = capture_of([STORES], [
        (STORES, n / 10000, (A if n % 8 < 6 else B + n // 2 * 128 + n % 2 * 64) + n % 2 * 8,
         dict(data_src=STORE_L1, tid=7 + n % 2)) for n in range(400)])
    assert capture.report()["findings"]
    edit(capture, "UPDATE object_rows SET name = '[loadstone''s heap tracker]'"
                  " WHERE name = '/data/a'")
    for view in view_names():
        assert "[loadstone" not in capture.text(view)
    assert [row["share"] for row in capture.report()["rows"]] == [0.25]
    assert "own accesses (75%) are not ranked" in capture.text()
    assert capture.report("--object", "heap tracker")["rows"][0]["samples"] == 300


def test_merged_recordings_stay_apart():
    first, second = loads_and_stores(output="1.db"), loads_and_stores(output="2.db")
    edit(second, "UPDATE recordings SET host = 'elsewhere'")
    run("merge", "-o", "both.db", first.path, second.path)
    both = Capture("both.db")
    threads = both.report("threads")["rows"]
    assert sorted((row["host"], row["samples"]) for row in threads if row["tid"] == 7) == [
        ("elsewhere", 20), ("there", 20)]
    assert "2 recordings on 2 hosts" in both.text()
    assert sum(row["samples"] for row in both.report("objects", "--capture", 2)["rows"]) == 150
    for view in view_names():
        assert both.report(view)["capture"]["samples"] == 300


def test_every_view_works_on_an_empty_capture():
    capture = capture_of([LOADS], [])
    for view in view_names():
        assert capture.report(view)["capture"]["samples"] == 0
        assert "No samples" in capture.text(view)
        assert next(csv.reader(io.StringIO(capture.text(view, "--format", "csv"))))


def test_first_touches_are_no_samples():
    capture = record("--source", "timer", "--first-touch", "--", "dd", "if=/dev/zero",
                     "of=/dev/null", "bs=1", "count=100000")
    assert capture.value("SELECT count(*) FROM first_touches") > 20
    for view in ("code", "threads"):
        for arguments in ([], ["--time", "0,"]):
            rows = capture.report(view, *arguments)["rows"]
            assert sum(row["samples"] for row in rows) == capture.count()


@pytest.mark.parametrize("has_slices", [True, False])
def test_a_stretch_of_time_has_its_late_samples_too(has_slices):
    """They come seconds after their neighbours in time, and so lie far from them in the file."""
    records = [LOADS.mmap(SECOND, A, 1 << 20, "/data/a")]
    for n in range(3000):
        late_ms = 2000 if n > 2000 and n % 7 == 0 else 0
        records += [LOADS.sample(SECOND + (n - late_ms) * 10**6, A + 8 * n, weight=n, period=1 + n,
                                 data_src=LOAD_L1), ROUND]
    capture = imported(file_form([LOADS], records))
    assert capture.value("SELECT max(sample_id) FROM samples WHERE elapsed_ns < 2e8") > 2000
    if not has_slices:
        edit(capture, "UPDATE slice_rollups SET first_row = NULL, last_row = NULL")
    for first_ms, end_ms in (0, 2), (100, 200), (995, 1003), (2990, 9000):
        row, = capture.report("latency", "--time", f"{first_ms}ms,{end_ms}ms")["rows"]
        assert (row["samples"], approx(row["mean"], abs=0.5)) == capture.rows(
            "SELECT count(*), total(weight * period) / sum(period * (weight > 0)) FROM samples"
            " WHERE elapsed_ns >= ? * 1e6 AND elapsed_ns < ? * 1e6", first_ms, end_ms)[0]


def test_the_summary_says_how_far_to_trust_it():
    capture = loads_and_stores()
    assert "!" not in capture.text()
    edit(capture, "UPDATE recordings SET complete = 0, lost = 50, throttled = 2, cpu_ns = 1e9,"
                  " unsampled_cpu_ns = 4e8")
    edit(capture, "INSERT INTO tasks (recording_id, pid, tid) VALUES (1, 9, 9)")
    text = capture.text()
    for words in ("50 lost", "Incomplete", "dropped 50 samples (25%)", "throttled sampling 2 times",
                  "tasks had no sample", "400 ms (40%)", "No findings"):
        assert words in text


def test_a_short_run_is_told_what_to_change():
    text = record("--source", "timer", "--", "true").text()
    assert re.search(r"[Tt]oo few.*longer.*-F \d+", text)


def test_missing_addresses_are_explained_once():
    capture = capture_of([FAULTS], [(FAULTS, n, 0, {}) for n in range(200)])
    assert capture.text().count("no data addresses") == 1
    assert "perf mem record" in capture.text()
    assert capture.report()["rows"] == []
    assert capture.report("code")["rows"][0]["samples"] == 200


@pytest.mark.parametrize("arguments, status, words", [
    (["objcts"], 2, "did you mean 'objects'"),
    (["test.db"], 2, "-i test.db"),
    (["objects", "extra"], 2, "unexpected argument"),
    (["--format", "xml"], 2, "table, json or csv"),
    (["--time", "3"], 2, "FROM,TO"),
    (["--time", "3,1"], 2, "ends before it starts"),
    (["--pid", "x"], 2, "--pid takes numbers"),
    (["--cpu", "3-1"], 2, "such as 0-3,8"),
    (["--function", ""], 2, "cannot be empty"),
    (["--top", "-1"], 2, "--top"),
    (["layout", "absent"], 1, "no type named like 'absent'"),
    (["-i", "absent.db"], 1, "does not exist"),
    (["-i", "perf.data"], 1, "not a loadstone capture"),
])
def test_mistakes_get_one_line(arguments, status, words):
    loads_and_stores()
    done = run("report", "-i", "test.db", *arguments, status=status)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert words in done.stderr
