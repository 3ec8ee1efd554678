"""The kernel's samples: their names, and the program's buffers that they touch."""

import os
import struct
from pathlib import Path

import pytest

import stand_in
from harness import record, run, workload
from perf_data import Event, build_id, imported, pipe_form

needs_root = pytest.mark.skipif(
    os.geteuid() != 0 or not any(line.startswith("ffff") for line in open("/proc/kallsyms")),
    reason="sampling the kernel and reading its symbols take rights")


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    return record("--source", "timer", "--kernel", "-g", "-F", 4000, "--", workload("kernel_work"),
                  100, output=tmp_path_factory.mktemp("kernel") / "test.db")


@needs_root
def test_kernel_samples_have_functions_and_reach_the_program(timed):
    assert timed.share("function NOTNULL", among="ip < 0") > 0.9
    assert timed.share("own_function = 'main'", among="ip < 0") > 0.3


@needs_root
@pytest.mark.skipif(" smap" not in Path("/proc/cpuinfo").read_text(), reason="the CPU has no SMAP")
def test_copies_go_to_the_programs_buffers(timed):
    done = set(timed.rows("SELECT object, op FROM samples WHERE ip < 0 AND object LIKE '%box'"))
    assert done == {("inbox", "store"), ("outbox", "load")}


@needs_root
def test_sampled_kernel_time_is_counted_once_and_not_called_healthy(timed):
    parts = dict(timed.rows("SELECT part, cpu_ns FROM account"))
    assert sum(parts.values()) == timed.value("SELECT cpu_ns FROM captures")
    assert parts["kernel"] >= timed.value("SELECT sum(period) FROM samples WHERE part = 'kernel'")
    assert "Kernel: cannot tell why it takes" in timed.text()
    assert "not bound by memory" not in timed.text()
    assert not any(row["pattern"] for row in timed.report("patterns")["rows"]
                   if row["object"] in ("inbox", "outbox"))


@needs_root
def test_diff_refuses_to_compare_with_a_capture_that_lacks_the_kernel(timed):
    plain = record("--source", "timer", "-F", 10000, "--", workload("kernel_work"), 20)
    assert "record both with --kernel" in run("diff", plain.path, timed.path, status=1).stderr


@needs_root
def test_hardware_samples_in_the_kernel_keep_their_user_addresses():
    capture = record("--source", "pebs", "-c", 1, "--kernel", "--no-first-touch", "--",
                     workload("kernel_work"), 1, env=stand_in.sysfs(cpu=stand_in.core()))
    assert capture.count("object = 'inbox' AND ip < 0 AND function NOTNULL") > 0
    assert capture.count("object = 'inbox' AND ip > 0") == 0


TEXT, MODULE, BUILD_ID = 0xffffffff9a000000, 0xffffffffc0100000, "ab" * 20
SYMBOLS = [(0, "T _text"), (0x100, "T __schedule"), (0x100, "T schedule"), (0x200, "T _etext"),
           (0x8000, "D jiffies"), (0x8008, "d count"), (0x8010, "d count"), (0x8018, "D _edata"),
           (0x9000, "B _end")]
SAMPLED = [(TEXT + 0x110, TEXT + 0x8004), (TEXT + 0x110, TEXT + 0x8008),
           (TEXT + 0x110, TEXT + 0x8010), (TEXT + 0x210, TEXT + 0x8020), (MODULE + 8, 0)]


def write_kallsyms(path, text):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text("".join(f"{text + offset:x} {name}\n" for offset, name in SYMBOLS)
                          + f"{MODULE:x} t ext4_read\t[ext4]\n")


def names_after_import(*arguments, module="/lib/modules/ext4.ko.xz"):
    event = Event()
    mappings = [
        event.side_band(1, 0, struct.pack("<iIQQQ", -1, 0, start, 0x1000, start) + name.encode()
                        + b"\0", misc=1)
        for start, name in ((TEXT, "[kernel.kallsyms]_text"), (MODULE, module))]
    samples = [event.sample(10 + n, addr, ip) for n, (ip, addr) in enumerate(SAMPLED)]
    data = pipe_form([event], [build_id("[kernel.kallsyms]", BUILD_ID), *mappings, *samples])
    capture = imported(data, *arguments, env={"HOME": os.getcwd()})
    assert capture.value("SELECT count(DISTINCT object_id) FROM samples") in (1, 4)
    return capture.rows("SELECT function, object FROM samples ORDER BY sample_id")


NAMED = [("schedule", "jiffies"), ("schedule", "count"), ("schedule", "count"), (None, "[kernel]")]
UNNAMED = [(None, "[kernel]")] * 4 + [(None, None)]


def test_an_import_never_takes_this_machines_symbols():
    assert names_after_import() == UNNAMED


def test_an_import_takes_a_copy_of_kallsyms_only_from_the_same_boot():
    write_kallsyms("same/proc/kallsyms", TEXT)
    write_kallsyms("other/proc/kallsyms", TEXT + 0x100)
    assert names_after_import("--symfs", "same") == NAMED + [("ext4_read", None)]
    assert names_after_import("--symfs", "same", module="/lib/xfs.ko") == NAMED + [(None, None)]
    assert names_after_import("--symfs", "other") == UNNAMED


def test_symbols_of_the_same_build_are_moved_to_where_the_kernel_lay():
    write_kallsyms(f".debug/[kernel.kallsyms]/{BUILD_ID}/kallsyms", TEXT + 0x200000)
    assert names_after_import() == NAMED + [(None, None)]
