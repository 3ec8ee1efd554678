"""A report says "none" only where the samples could have shown something."""

import pytest

from harness import record, workload
from made_up import A, FAULTS, LOAD_L1, LOADS, STORE_L1, STORES, capture_of, edit, loads_and_stores
from perf_data import machine

TWO_NODES = {0: ("0-3", 1), 1: ("4-7", 2)}


def said(capture, *arguments):
    return " ".join(capture.text(*arguments).split())


def loads(count, **more):
    return [(LOADS, n / 1000, A, dict(data_src=LOAD_L1, **more)) for n in range(count)]


@pytest.mark.parametrize("samples, filters, reason", [
    ([], [], "there are no samples"),
    (loads(300), ["--time", "600,"], "no sample passes the filter"),
    ([(LOADS, n, 0, dict(data_src=LOAD_L1, tid=7 + n % 2)) for n in range(300)], [],
     "no sample has a data address"),
])
def test_without_data_no_view_gives_an_all_clear(samples, filters, reason):
    capture = capture_of([LOADS], samples, features=machine([LOADS], nodes=TWO_NODES))
    edit(capture, "INSERT INTO tasks (recording_id, pid, tid) SELECT 1, 9, 9 FROM samples LIMIT 1")
    for view in ("summary", "sharing", "numa", "layout"):
        text = said(capture, view, *filters)
        assert f"cannot tell, as {reason}" in text
        assert "No findings" not in text and "No sharing found" not in text


def test_few_samples_are_not_called_few_addresses():
    text = said(capture_of([LOADS], loads(14)))
    assert "100% with an address" in text and "cannot tell from 14 samples" in text
    assert "data address" not in text and "No findings" not in text
    unplaced = [(LOADS, 1 + n, 0, dict(data_src=LOAD_L1)) for n in range(200)]
    assert "only 14 of 214 samples have a data address" in said(
        capture_of([LOADS], loads(14) + unplaced))


def test_a_narrow_filter_does_not_clear_sharing():
    capture = capture_of([STORES], [(STORES, n / 1000, A + n % 2 * 64,
                                     dict(data_src=STORE_L1, tid=7 + n % 2)) for n in range(400)])
    assert "No sharing found" in said(capture, "sharing")
    assert "too few samples pass the filter" in said(capture, "sharing", "--time", ",0.01")


def test_the_summary_lists_what_it_could_not_judge():
    text = said(loads_and_stores())
    assert "No findings in what could be judged" in text
    assert "Layout: cannot tell for data without a known type" in text
    assert "NUMA: cannot tell, as the capture does not list the machine's nodes" in text


def test_page_faults_clear_neither_layout_nor_placement():
    capture = capture_of([FAULTS], [(FAULTS, n, A + 4096 * n, {}) for n in range(200)],
                         features=machine([FAULTS], nodes=TWO_NODES))
    edit(capture, "UPDATE accesses SET mem_node = 0, node_gap = NULL")
    assert "Layout: cannot tell, as page faults" in said(capture)
    for view in ("summary", "numa"):
        assert "NUMA: cannot tell, as page faults" in said(capture, view)


def test_a_watch_says_nothing_of_the_bytes_that_it_leaves_out():
    capture = record("--watch", "pair/8", "-c", 20, "--", workload("sharing"), "store", 60)
    assert capture.count() >= 100
    for view in ("summary", "layout"):
        assert "cannot tell, as only the watched bytes were seen" in said(capture, view)


@pytest.mark.parametrize("cpus", [1, 2])
def test_threads_that_took_turns_on_one_cpu_are_said_to(cpus):
    capture = capture_of([STORES], [
        (STORES, n / 10000, A + n % 2 * 8, dict(data_src=STORE_L1, tid=7 + n % 2, cpu=n % cpus))
        for n in range(400)])
    [finding] = capture.report()["findings"]
    assert ("took turns on one CPU" in finding["evidence"]) == (cpus == 1)
    for view in ("summary", "sharing"):
        assert said(capture, view).count("took turns on one CPU") == (cpus == 1)
