"""What reports make of PEBS and IBS samples, on made-up captures whose truth is known."""

import dataclasses
import random
import re
import subprocess
import tarfile

import pytest
from pytest import approx

from harness import ROOT, Capture, compile_program, run, shared, tool
from made_up import A, B, HIT, LOAD_L1, LOAD_RAM, LOCKED, STORE_L1, by_object, capture_of, edit
from perf_data import (BASIC, CALLCHAIN, DATA_SRC, PHYS_ADDR, WEIGHT_STRUCT, Event, build_id,
                       file_form, imported, machine)

FIELDS = BASIC | WEIGHT_STRUCT | DATA_SRC | PHYS_ADDR
LOADS = Event("cpu/mem-loads/", 4, 0x1CD, FIELDS, 503, 2, id=1)
STORES = Event("cpu/mem-stores/", 4, 0x2CD, FIELDS, 200003, 2, id=2)
LOADS_BY_HZ, STORES_BY_HZ = (dataclasses.replace(event, period=4000, by_frequency=True)
                             for event in (LOADS, STORES))
OPS = Event("ibs_op/cnt_ctl=1/", 11, 1 << 19, FIELDS, 600016)
SAPPHIRE_RAPIDS, ZEN_4 = "GenuineIntel,6,143,8", "AuthenticAMD,25,17,1"

LOAD_L3 = 0x02 | HIT | 0x40 << 5
HITM, TLB_HIT = 0x10 << 19, 0x02 << 26
NODES = {0: ("0-3", 1), 1: ("4-7", 2)}
ON_NODE_0 = 4096
BUILD_ID = "ab" * 20


def captured(events, samples, cpuid=SAPPHIRE_RAPIDS, **options):
    return capture_of(events, samples, machine(events, cpuid, nodes=NODES), **options)


def scattered(event, count, cpus=(4,), base=A, start=0, **more):
    """Samples all over an object on node 0, from one thread on each CPU."""
    dice = random.Random(count)
    return [(event, start + n / count, base + 64 * dice.randrange(1 << 14),
             dict(cpu=cpus[n % len(cpus)], tid=10 + cpus[n % len(cpus)], phys=ON_NODE_0) | more)
            for n in range(count)]


def placement(capture):
    return by_object(capture.report("numa"))["/data/a"]


def test_tlb_and_lock_shares_are_of_the_loads():
    capture = captured([LOADS, STORES], [
        *scattered(LOADS, 2000, weight=300, data_src=LOAD_RAM | LOCKED),
        *scattered(STORES, 100, weight=10, data_src=STORE_L1 | TLB_HIT)])
    row, = capture.report("latency")["rows"]
    assert (row["tlb_miss_share"], row["locked_share"]) == (1, 1)


def test_a_line_that_mostly_loads_is_no_store():
    capture = captured([LOADS, STORES], [*scattered(LOADS, 2000, weight=300, data_src=LOAD_RAM),
                                         *scattered(STORES, 20, data_src=STORE_L1)])
    assert capture.report("code")["rows"][0]["op"] == "load"


def test_amds_hitm_on_the_local_l3_shows_no_sharing():
    # Two threads use a line long after each other.
    samples = [(OPS, 3 * turn + n / 1000, A + 8 * (turn % 2),
                dict(tid=10 + turn % 2, weight=50, data_src=LOAD_L3 | HITM if n else STORE_L1))
               for turn in range(4) for n in range(100)]
    capture = captured([OPS], samples, ZEN_4)
    row, = capture.report("latency")["rows"]
    assert (row["l3_share"], row["hitm_share"], row["hitm"]) == (1, None, None)
    assert capture.report("sharing")["rows"] == []


def test_nor_does_it_in_a_capture_of_format_1():
    with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
        archive.extract("pebs.db")
    capture = Capture("pebs.db")
    edit(capture, "UPDATE accesses SET level = 'L3', hitm = 1 WHERE op = 'load'")
    assert any(row["hitm"] for row in capture.report("latency")["rows"])
    edit(capture, "UPDATE events SET source = 'ibs'")
    assert not any(row["hitm"] for row in capture.report("latency")["rows"])


@pytest.mark.parametrize("events, loads, stores, diagnosis", [
    ([LOADS, STORES], {}, (20, {}), "shared, read-mostly"),
    ([LOADS, STORES], {}, (1000, {}), "shared by all"),
    # In frequency mode, a few stores give as many samples as many loads.
    ([LOADS_BY_HZ, STORES_BY_HZ], {"period": 700}, (2000, {"period": 2}), "shared, read-mostly"),
    ([LOADS_BY_HZ, STORES_BY_HZ], {"period": 700}, (2000, {"period": 9000}), "shared by all")])
def test_a_table_that_is_seldom_written_is_read_mostly(events, loads, stores, diagnosis):
    capture = captured(events, [
        *scattered(events[0], 2000, (0, 4), weight=300, data_src=LOAD_RAM, **loads),
        *scattered(events[1], stores[0], (0, 4), data_src=STORE_L1, **stores[1])])
    assert placement(capture)["diagnosis"] == diagnosis


@pytest.mark.parametrize("level", [LOAD_L1, LOAD_L3])
def test_data_in_the_local_caches_needs_no_other_node(level):
    capture = captured([LOADS], scattered(LOADS, 2000, weight=50, data_src=level))
    row = placement(capture)
    assert (row["diagnosis"], row["cached"]) == ("nothing to fix", 2000)
    assert row["remote_latency"] is None
    assert capture.report()["findings"] == []


def test_only_what_came_from_memory_counts_for_placement():
    hits = scattered(LOADS, 3000, (0,), weight=40, data_src=LOAD_L3)
    capture = captured([LOADS], hits + scattered(LOADS, 300, weight=400, data_src=LOAD_RAM))
    row = placement(capture)
    assert (row["diagnosis"], row["remote_latency"]) == ("used from another node", 400)
    assert capture.report()["findings"][0]["share"] == approx(0.5)


@pytest.mark.parametrize("supplier, diagnosis", [(LOAD_RAM, "used from another node"),
                                                 (LOAD_L3, "nothing to fix")])
def test_a_stream_that_shows_as_lfb_is_like_its_other_misses(supplier, diagnosis):
    capture = captured([LOADS], scattered(LOADS, 1900, weight=400, data_src=0x02 | HIT | 0x10 << 5)
                       + scattered(LOADS, 100, weight=400, data_src=supplier))
    assert placement(capture)["diagnosis"] == diagnosis
    assert [it["share"] for it in capture.report()["findings"]] == [1] * (supplier == LOAD_RAM)


def test_remote_stores_count_although_they_have_no_latency():
    capture = captured([OPS], scattered(OPS, 3000, data_src=0x04 | HIT | 0x100 << 5)
                       + scattered(OPS, 30, weight=50, data_src=LOAD_L3), ZEN_4)
    assert [(it["tag"], it["share"]) for it in capture.report()["findings"]] == [
        ("used from another node", 1)]


def test_a_level_that_leaves_the_supplier_open_gives_no_verdict():
    l1_miss = 0x04 | 0x04 << 5 | 0x08 << 5
    capture = captured([LOADS, STORES], scattered(STORES, 500, data_src=l1_miss)
                       + scattered(LOADS, 200, weight=40, data_src=LOAD_L1))
    assert placement(capture)["diagnosis"] == "cannot tell"
    assert "NUMA: cannot tell whether" in capture.text()


def test_the_first_samples_count_for_as_little_as_their_periods():
    early = scattered(LOADS_BY_HZ, 400, period=1, weight=300, data_src=LOAD_RAM)
    early += scattered(LOADS_BY_HZ, 200, base=B, period=1, weight=300, data_src=LOAD_RAM)
    settled = scattered(LOADS_BY_HZ, 30, (0,), start=1, period=5000, weight=300, data_src=LOAD_RAM)
    capture = captured([LOADS_BY_HZ], early + settled)
    report = capture.report()
    assert by_object(report)["/data/b"]["share"] == approx(200 / 150600)
    assert report["rows"][0]["share_error"] > 0.05
    assert "they rest on about 33" in report["warnings"][0] and "-F 10000" in report["warnings"][0]
    assert placement(capture)["diagnosis"] == "nothing to fix"


def test_advice_on_the_rate_never_names_a_period():
    text = captured([LOADS, STORES], scattered(LOADS, 40, weight=90, data_src=LOAD_RAM)).text()
    assert "record with -F" in text and "-c " not in text
    assert "cpu/mem-stores/ was silent" not in text  # it would be a guess from so few
    few_slow_loads = scattered(LOADS_BY_HZ, 40, period=1, weight=90, data_src=LOAD_RAM)
    assert "a lower --ldlat" in captured([LOADS_BY_HZ], few_slow_loads).text()


def test_an_import_shows_its_rates_and_a_silent_event():
    report = captured([LOADS_BY_HZ, STORES_BY_HZ],
                      scattered(LOADS_BY_HZ, 1001, period=9, weight=90, data_src=LOAD_RAM)).report()
    assert [(it["asked_hz"], it["achieved_hz"], it["is_estimate"]) for it in report["rates"]] == [
        (4000, approx(1000, abs=3), True), (4000, 0, True)]
    assert report["warnings"][0].startswith("cpu/mem-stores/ was silent")


def test_a_silent_event_is_not_hidden_by_a_merge_nor_compared_with_another():
    stores = scattered(STORES, 500, data_src=STORE_L1)
    captured([LOADS, STORES], stores + scattered(LOADS, 500, data_src=LOAD_RAM), output="both.db")
    captured([LOADS, STORES], scattered(STORES, 400, data_src=STORE_L1), output="stores.db")
    run("merge", "-o", "all.db", "both.db", "stores.db")
    assert "mem-loads/ was silent" in Capture("all.db").text()
    assert "period may be too long" in Capture("all.db").text("--capture", 2)
    assert "was silent" not in Capture("all.db").text("--capture", 1)
    assert "--metric stores" in run("diff", "both.db", "stores.db", status=None).stderr
    assert "--metric stores" in run("diff", "both.db", "both.db").stdout
    assert "-20%" in run("diff", "both.db", "stores.db", "--metric", "stores").stdout


@pytest.fixture
def code():
    """A program's path, and the address of each of its functions."""
    program = compile_program("calls", "stand_in/calls.c",
                              flags=["-O1", "-no-pie", f"-Wl,--build-id=0x{BUILD_ID}"])
    symbols = subprocess.check_output([tool("nm"), program], text=True)
    return str(program), {name: int(at, 16) for at, name in re.findall(r"(\w+) T (\w+)", symbols)}


def in_program(event, path, samples):
    records = [event.mmap(1, 0x400000, 0x2000, path, prot=5), *samples]
    return imported(file_form([event], records,
                              machine([event], ZEN_4) | {2: build_id(path, BUILD_ID)}))


def test_a_chain_from_a_later_interrupt_gives_the_samples_own_callers(code):
    path, at = code
    event = dataclasses.replace(OPS, fields=FIELDS | CALLCHAIN)
    user, in_kernel = 2**64 - 512, 2**64 - 2**31
    middle, main = at["middle"], at["main"] + 9
    capture = in_program(event, path, [
        event.sample(2, A, middle, chain=[user, middle + 1, main]),
        event.sample(3, A, middle, chain=[user, at["inner"], middle + 1, main]),  # it has called
        event.sample(4, A, middle, chain=[user, main]),  # it has returned
        event.sample(5, A, in_kernel, chain=[user, main])])
    assert capture.rows("SELECT group_concat(function) FROM stacks WHERE depth > 0"
                        " GROUP BY sample_id") == [("main",)] * 4


def test_a_prefetch_costs_no_latency(code):
    path, at = code
    capture = in_program(OPS, path, [OPS.sample(2, A, at["inner"], weight=400, data_src=LOAD_RAM),
                                     OPS.sample(3, A, at["middle"], weight=400, data_src=LOAD_RAM)])
    assert dict(capture.rows("SELECT function, weight FROM samples")) == {"inner": None,
                                                                          "middle": 400}


STACK_BYTES = 8 << 20


def guarded(time, number):
    """The records of a mapping as glibc makes a thread's stack, and its top."""
    start = 0x7f0000000000 + number * 2 * STACK_BYTES
    return ([LOADS.mmap(time, start, STACK_BYTES + 4096, "//anon", prot=0),
             LOADS.mmap(time + 1, start + 4096, STACK_BYTES, "//anon")], start + STACK_BYTES + 4096)


def test_imported_stacks_are_told_by_their_mappings_and_users():
    def uses(tid, top, depths=(5000, 5200, 5400), time=900):
        return [LOADS.sample(time + n, top - depth, tid=tid) for n, depth in enumerate(depths)]

    own, buffer, lent, reused, coroutine = (guarded(100 * n + 10, n) for n in range(5))
    arena = guarded(5, 5)
    # What perf found there when it attached: a stack without its guard, and a large block.
    old, block = 0x7e0000000000, 0x7d0000000000
    capture = imported(file_form([LOADS], [
        LOADS.mmap(0, old - STACK_BYTES, STACK_BYTES, "//anon"), *uses(18, old),
        LOADS.mmap(0, block - STACK_BYTES - 4096, STACK_BYTES + 4096, "//anon"), *uses(19, block),
        *arena[0], *uses(11, arena[1], range(64, 6400, 64), time=3000),
        *own[0], LOADS.fork(20, 11), *buffer[0], LOADS.fork(120, 12),
        *lent[0], LOADS.fork(220, 13), LOADS.fork(230, 14),
        *reused[0], LOADS.fork(320, 15), LOADS.fork(330, 16), LOADS.fork(340, 17), *coroutine[0],
        *uses(11, own[1]), *uses(12, buffer[1], (5000, STACK_BYTES - 64)), *uses(14, lent[1]),
        *uses(15, reused[1]), *uses(16, reused[1], time=2000), *uses(17, coroutine[1])]))
    assert capture.rows("SELECT DISTINCT tid, object_kind, object FROM samples ORDER BY 1, 2") == [
        (11, "anon", "[anon]"), (11, "stack", "[stack of thread, tid 11]"), (12, "anon", "[anon]"),
        (14, "stack", "[stack of a thread]"), (15, "stack", "[stack of a thread]"),
        (16, "stack", "[stack of a thread]"), (17, "anon", "[anon]"),
        (18, "stack", "[stack of thread, tid 18]"), (19, "anon", "[anon]")]
    assert capture.value("SELECT max(object_offset) FROM samples WHERE object_kind = 'stack'"
                         ) == -5000


@pytest.mark.parametrize("name", ["false-sharing", "fixed"])
def test_each_worker_of_a_real_capture_has_its_stack(name):
    capture = imported(shared(f"captures/memory/coffeelake-c2c-{name}.data"))
    assert capture.value("SELECT count(DISTINCT tid) FROM samples WHERE tid != pid"
                         " AND object LIKE '[stack of %, tid ' || tid || ']'") == 5
    assert not [row for row in capture.report("objects")["rows"]
                if row["object"] == "[anon]" and row["size"] == STACK_BYTES + 4096]
