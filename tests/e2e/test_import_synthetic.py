"""Hardware of which no capture is public, and every form that the same records can take."""

import os
import struct
import subprocess
from pathlib import Path

import pytest

from harness import LOADSTONE, tool
from perf_data import (BASIC, CALLCHAIN, DATA_SRC, PHYS_ADDR, RAW, ROUND, SECOND, WEIGHT,
                       WEIGHT_STRUCT, Event, build_id, compressed, file_form, imported, machine,
                       pipe_form, record, zstd_frame)
from test_import_captures import assert_rows_equal_perfs

FAULTS = Event()
DATA = 0x7f0000000000
RECORDS = [FAULTS.comm(1, "worker"), FAULTS.mmap(2, DATA, 1 << 24, "/srv/table"),
           *(FAULTS.sample(10 + page, DATA + 4096 * page) for page in range(3000))]
LOAD, STORE, HIT = 2, 4, 2 << 5


def assert_holds_the_records(capture):
    assert capture.rows("SELECT event, comm, object, object_offset FROM samples ORDER BY time_ns"
                        ) == [("minor-faults", "worker", "/srv/table", 4096 * page)
                              for page in range(3000)]
    assert capture.value("SELECT complete FROM captures") == 1


@pytest.mark.parametrize("form", [file_form, pipe_form])
def test_standard_input_may_be_a_pipe_or_a_file(form):
    Path("perf.data").write_bytes(form([FAULTS], RECORDS))
    with open("perf.data") as file:
        assert_holds_the_records(imported("-", stdin=file))
    assert_holds_the_records(imported("-", input=form([FAULTS], RECORDS), text=False))


@pytest.mark.parametrize("kind", [81, 83])
def test_a_record_may_span_compressed_records(kind):
    data = b"".join(RECORDS)
    frame = zstd_frame(data[at:at + 50001] for at in range(0, len(data), 50001))
    pieces = compressed(frame, kind, piece_bytes=7001)
    assert_holds_the_records(imported(file_form([FAULTS], [each + ROUND for each in pieces])))


@pytest.mark.parametrize("form", [file_form, pipe_form])
def test_what_a_future_perf_may_add_is_stepped_over(form):
    longer = Event(size=512)
    trace = record(71, struct.pack("<Q32x", 300000)) + b"\x09" * 300000
    unknown = [record(63, bytes(40)), record(200, bytes(13)), trace]
    features = {**machine([longer]), 200: b"news"}
    records = RECORDS[:9] + unknown + RECORDS[9:]
    assert_holds_the_records(imported(form([longer], records, features)))


def test_a_ring_that_is_five_seconds_late_is_resolved_by_its_own_time():
    records = [FAULTS.mmap(SECOND, DATA, 4096, "/first"),
               FAULTS.mmap(3 * SECOND, DATA, 4096, "/second")]
    for tenth in range(31, 80):
        records += [FAULTS.sample(tenth * SECOND // 10, DATA, cpu=0), ROUND]
    records += [FAULTS.sample(2 * SECOND + step, DATA, cpu=1) for step in range(20)] + [ROUND]
    capture = imported(file_form([FAULTS], records))
    assert capture.rows("SELECT cpu, object, count(*) FROM samples GROUP BY 1, 2") == [
        (0, "/second", 49), (1, "/first", 20)]


def test_a_directory_is_read_in_time_order():
    """The mappings are in the busier ring's file, and change while the other samples them."""
    os.mkdir("perf.data")
    features = {**machine([FAULTS]), 24: struct.pack("<Q", 1)}
    Path("perf.data/data").write_bytes(file_form([FAULTS], [FAULTS.comm(1, "worker")], features))
    times = [minute * 60 * SECOND for minute in range(1, 9)]
    Path("perf.data/data.0").write_bytes(
        b"".join(FAULTS.sample(time + SECOND, DATA, cpu=0) + ROUND for time in times))
    Path("perf.data/data.1").write_bytes(b"".join(
        FAULTS.mmap(time, DATA, 4096, f"/{time}") + FAULTS.sample(time + 1, cpu=1) * 3000
        for time in times))
    capture = imported("perf.data")
    assert capture.rows("SELECT object FROM samples WHERE cpu = 0 ORDER BY time_ns") == [
        (f"/{time}",) for time in times]
    assert imported("perf.data/data").count() == 8 * 3001


def test_remote_dram_and_physical_addresses_on_sparse_nodes():
    loads = Event("cpu/mem-loads/pp", 4, 0x1cd, BASIC | WEIGHT | DATA_SRC | PHYS_ADDR, 1000, 2)
    ram, remote, block = 13 << 33, 1 << 37, 128 << 20
    nodes = {0: ("0-3", 0b0011), 2: ("4-7", 0b11000)}
    capture = imported(file_form([loads], [
        loads.sample(1, DATA, cpu=5, weight=210, data_src=LOAD | HIT | ram, phys=4 * block + 64),
        loads.sample(2, DATA, cpu=5, weight=390, data_src=LOAD | HIT | ram | remote, phys=block),
        loads.sample(3, DATA, cpu=1, weight=200, data_src=LOAD | HIT | ram, phys=2 * block),
    ], machine([loads], nodes=nodes)))
    assert capture.rows("SELECT cpu_node, mem_node, level FROM samples ORDER BY time_ns") == [
        (2, 2, "RAM"), (2, 0, "remote RAM"), (0, None, "RAM")]
    assert_rows_equal_perfs("perf.data", capture)


def test_sapphire_rapids_keeps_both_weights_and_each_events_period():
    fields = BASIC | WEIGHT_STRUCT | DATA_SRC
    leader = Event("cpu/mem-loads-aux/", 4, 0x8203, fields, 1000, 2, id=1)
    loads = Event("cpu/mem-loads,ldlat=30/pp", 4, 0x1cd, fields, 1000, 2, id=2)
    stores = Event("cpu/mem-stores/pp", 4, 0x2cd, fields, 50000, 2, id=3)
    events = [leader, loads, stores]
    capture = imported(file_form(events, [
        loads.sample(1, DATA, weight=70 | 95 << 32, data_src=LOAD | HIT | 3 << 33),
        stores.sample(2, DATA, data_src=STORE | HIT | 1 << 33),
    ], machine(events, "GenuineIntel,6,143,8")))
    assert capture.rows("SELECT source, op, level, period, weight, weight2 FROM samples") == [
        ("pebs", "load", "L3", 1000, 70, 95), ("pebs", "store", "L1", 50000, None, None)]
    assert_rows_equal_perfs("perf.data", capture)


def ibs_registers(data3, source=0):
    zen4 = 1 << 11 | 0x1f
    return struct.pack("<I7Q", zen4, 0, 0x401000, 120 << 16, source, data3, DATA + 8, 0x1234008)


@pytest.mark.parametrize("form", [file_form, pipe_form])
def test_ibs_registers_are_decoded_where_the_kernel_fills_nothing(form):
    op = Event("ibs_op//", 11, 0, BASIC | RAW, 65536)
    valid, missed = 3 << 17, 1 << 7 | 1 << 20
    capture = imported(form([op], [
        op.sample(1, raw=ibs_registers(1 | valid | missed | 412 << 32, source=3 | 1 << 4)),
        op.sample(2, raw=ibs_registers(2 | valid)),
        op.sample(3, raw=ibs_registers(1)),
        op.sample(4, raw=ibs_registers(0)),
    ], machine([op], "AuthenticAMD,25,17,1")))
    assert capture.rows("SELECT source, op, level, weight, addr, phys_addr FROM samples") == [
        ("ibs", "load", "remote RAM", 412, DATA + 8, 0x1234008),
        ("ibs", "store", "L1", None, DATA + 8, 0x1234008),
        ("ibs", "load", "L1", None, None, None),
        ("ibs", None, None, None, None, None)]


def test_ibs_latency_from_the_kernel():
    op = Event("ibs_op//", 11, 0, BASIC | WEIGHT_STRUCT | DATA_SRC, 65536)
    capture = imported(file_form([op], [
        op.sample(1, DATA, weight=300 | 340 << 32, data_src=LOAD | HIT | 13 << 33),
        op.sample(2, data_src=0x1e05080021),
    ], machine([op], "AuthenticAMD,26,68,0")))
    assert capture.rows("SELECT op, level, weight, addr FROM samples") == [
        ("load", "RAM", 300, DATA), (None, None, None, None)]
    assert_rows_equal_perfs("perf.data", capture)


def test_addresses_that_are_all_zero_are_explained():
    cycles = Event("cycles", 0, 0)
    capture = imported(file_form([cycles], [cycles.sample(time) for time in range(1, 6)]))
    assert capture.rows("SELECT count(*), count(addr), count(object) FROM samples") == [(5, 0, 0)]
    assert "no data addresses" in capture.done.stderr and "loadstone record" in capture.done.stderr


def test_build_ids_of_any_length_and_two_for_one_path():
    maps = [FAULTS.mmap(1, DATA + 4096 * page, 4096, path, prot=5)
            for page, path in enumerate(["/md5", "/replaced"])]
    samples = [FAULTS.sample(2, ip=DATA + 4096 * page) for page in range(2)]
    ids = build_id("/md5", "ab" * 16) + b"".join(build_id("/replaced", it * 40) for it in "12")
    capture = imported(file_form([FAULTS], maps + samples, {2: ids}))
    assert capture.rows("SELECT path, build_id FROM modules ORDER BY 1") == [
        ("/md5", "ab" * 16), ("/replaced", "0" * 40)]
    assert "several builds" in capture.done.stderr


def test_perfs_closing_count_of_losses_is_not_added_to_the_kernels():
    capture = imported(file_form([FAULTS], [
        *RECORDS[:5], FAULTS.side_band(2, 20, struct.pack("<QQ", FAULTS.id, 70)), ROUND,
        FAULTS.side_band(13, 0, struct.pack("<Q", 75))]))
    assert capture.value("SELECT lost FROM captures") == 75


def test_progress_is_shown_on_a_terminal_only():
    Path("perf.data").write_bytes(pipe_form([FAULTS], RECORDS))
    # The first part is more than a pipe holds, so the pause begins only once the import has.
    assert os.path.getsize("perf.data") > 110000
    command = f"(head -c 100000; sleep 0.5; cat) < perf.data | {LOADSTONE} import -"
    assert "importing" in subprocess.check_output([tool("script"), "-qec", command, "/dev/null"],
                                                  text=True, stdin=subprocess.DEVNULL)
    assert "importing" not in imported("perf.data").done.stderr


@pytest.mark.parametrize("program, memory, name", [(0x55b87a123000, 0x55b87c000000, "[heap]"),
                                                   (0x400000, 0x1234000, "[heap]"),
                                                   (0x400000, 0x10000000, "[anon]")])
def test_the_first_growth_of_the_heap_is_recognised_at_any_random_address(program, memory, name):
    event = Event()
    starts = bytearray(event.comm(1, "program"))
    struct.pack_into("<H", starts, 4, 1 << 13)  # PERF_RECORD_MISC_COMM_EXEC
    records = [bytes(starts), event.mmap(2, program, 0x1000, "/bin/program", prot=5),
               event.mmap(3, memory, 0x21000, "//anon"), event.sample(4, memory + 8, ip=program)]
    assert imported(file_form([event], records)).value("SELECT object FROM samples") == name


def test_a_repeated_chain_has_the_callers_that_were_mapped_at_its_time():
    event = Event(fields=BASIC | CALLCHAIN)
    user, library = 2**64 - 512, 0x7f0000000000

    def samples(*times):
        return [event.sample(time, chain=[user, 0x401000, library + 5]) for time in times]

    # The last ones come late, and on either side of the second mapping.
    capture = imported(file_form([event], [
        event.mmap(1, 0x400000, 0x2000, "/bin/program", prot=5), *samples(2, 3),
        event.mmap(10, library, 0x1000, "/lib/first", prot=5), *samples(11, 12),
        event.mmap(20, library, 0x1000, "/lib/second", prot=5), *samples(21, 22),
        ROUND, ROUND, *samples(13, 23)]))
    assert [path for path, in capture.rows(
        "SELECT m.path FROM sample_rows s LEFT JOIN frames f ON f.id = s.frame_id"
        " LEFT JOIN instructions i ON i.id = f.instruction_id"
        " LEFT JOIN modules m ON m.id = i.module_id ORDER BY s.id")] == [
            None, None, *["/lib/first"] * 2, *["/lib/second"] * 2, "/lib/first", "/lib/second"]
