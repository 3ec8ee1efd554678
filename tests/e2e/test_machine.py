"""What a capture says of the recording machine's caches, and of the pages under its samples."""

import os
import shutil
import struct
from pathlib import Path

import pytest

from harness import Capture, attached, record, run, started, unprivileged, workload
from made_up import FAULTS, A, capture_of
from perf_data import machine, text

CACHES = "SELECT level, bytes, ways, sets, cpus FROM caches ORDER BY level"
# CPU 0 is an efficiency core: (level, type, size, ways, sets, CPUs).
HYBRID = [(1, "Data", "32K", 8, 64, "0"), (2, "Unified", "4096K", 16, 4096, "0"),
          (1, "Data", "48K", 12, 64, "1-8191"), (1, "Instruction", "64K", 8, 128, "1-8191"),
          (2, "Unified", "2048K", 0, 0, "1-8191"), (3, "Unified", "30720K", 12, 40960, "0-8191")]
LARGE_CORE = [(1, 48 << 10, 12, 64, 8191), (2, 2 << 20, None, None, 8191),
              (3, 30 << 20, 12, 40960, 8192)]


def test_a_hybrid_machine_is_described_by_a_large_core():
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        pytest.skip("there is one CPU")
    names = ["level", "type", "size", "ways_of_associativity", "number_of_sets", "shared_cpu_list"]
    for cpu, caches in zip(allowed, [HYBRID[:2], HYBRID[2:]]):
        for index, cache in enumerate(caches):
            folder = Path(f"sys/devices/system/cpu/cpu{cpu}/cache/index{index}")
            folder.mkdir(parents=True)
            for name, value in zip(names, cache):
                if value:
                    (folder / name).write_text(f"{value}\n")
    shutil.copy("/sys/devices/system/cpu/online", "sys/devices/system/cpu")
    huge = Path("sys/kernel/mm/transparent_hugepage")
    (huge / "hugepages-2048kB").mkdir(parents=True)
    (huge / "enabled").write_text("always madvise [never]\n")
    (huge / "hugepages-2048kB/enabled").write_text("always inherit [madvise] never\n")
    capture = record("--source", "faults", "--", "true", env={"LOADSTONE_SYSFS": "sys"})
    assert capture.rows(CACHES) == LARGE_CORE
    assert capture.value("SELECT huge_pages FROM captures") == "madvise"


@pytest.mark.skipif("AuthenticAMD" not in Path("/proc/cpuinfo").read_text(), reason="not AMD")
def test_amds_tlb_is_counted_in_entries_whatever_the_hypervisor_hides():
    capture = record("--source", "faults", "--", "true")
    entries = capture.value("SELECT tlb_entries FROM captures")
    assert entries is None or 512 <= entries <= 16384


def test_an_import_has_the_caches_of_its_header_and_a_merge_keeps_them():
    features = machine([FAULTS])
    features[20] = struct.pack("<II", 1, len(HYBRID)) + b"".join(
        struct.pack("<IIII", level, 64, sets, ways) + text(kind) + text(size) + text(cpus)
        for level, kind, size, ways, sets, cpus in HYBRID)
    capture = capture_of([FAULTS], [(FAULTS, 0, A, {})], features)
    assert capture.rows("SELECT tlb_entries, huge_pages, page_size FROM captures, samples") == [
        (None, None, None)]
    run("merge", "-o", "merged.db", capture.path, capture.path)
    assert Capture("merged.db").rows(CACHES.replace("ORDER", "WHERE capture_id = 2 ORDER")) == (
        LARGE_CORE)


def check_halves(capture, middle):
    if capture.value("SELECT huge_pages FROM captures") in (None, "never"):
        pytest.skip("there are no transparent huge pages")
    lower = f"addr BETWEEN {middle} - (32 << 20) AND {middle} - 1"
    upper = f"addr BETWEEN {middle} AND {middle} + (32 << 20) - 1"
    assert capture.share("page_size = 2097152", lower) > 0.9
    assert capture.share("page_size = 4096", upper) > 0.9
    assert not capture.count(f"{upper} AND page_size != 4096")


@pytest.mark.parametrize("source", ["timer", "faults"])
def test_each_half_of_a_block_has_its_page_size_to_the_last_sample(source):
    program = shutil.copy(workload("half_huge"), "./half_huge")
    capture = record("--source", source, "--", program, **unprivileged())
    check_halves(capture, int(capture.done.stdout))
    assert capture.share("page_size NOTNULL", "sample_id IN (SELECT sample_id FROM samples"
                         " WHERE object_kind = 'heap' ORDER BY time_ns DESC LIMIT 10)") == 1


def test_an_attached_process_has_page_sizes():
    with started(workload("half_huge"), "wait") as program:
        middle = int(program.stdout.readline())
        with attached(program.pid, "--source", "timer") as recorder:
            program.stdin.close()
            assert recorder.wait() == 0
    check_halves(Capture("test.db"), middle)
