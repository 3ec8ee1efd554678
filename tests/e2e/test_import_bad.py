"""Files that are cut, damaged, of another kind or past a limit."""

import gzip
import os
import random
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import LOADSTONE, is_sanitized, run, started
from perf_data import (Event, compressed, file_form, imported, machine, pipe_form, record,
                       zstd_frame)

FAULTS = Event()
SAMPLES = [FAULTS.sample(1 + page, 4096 * (1 + page)) for page in range(100)]
SAMPLE_BYTES = len(SAMPLES[0])
GOOD = file_form([FAULTS], SAMPLES)
DATA_AT = GOOD.index(SAMPLES[0])


def patched(data, offset, value):
    return data[:offset] + struct.pack("<Q", value) + data[offset + 8:]


def small_address_space():
    if not is_sanitized():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))


def assert_incomplete(data, samples, reason):
    capture = imported(data)
    assert capture.rows("SELECT samples, complete FROM captures") == [(samples, 0)]
    assert capture.count() == samples
    assert reason in capture.done.stderr


@pytest.mark.parametrize("size, samples", [
    (DATA_AT, 0), (DATA_AT + 40 * SAMPLE_BYTES, 40), (DATA_AT + 40 * SAMPLE_BYTES + 3, 40),
    (DATA_AT + 41 * SAMPLE_BYTES - 1, 40), (DATA_AT + 100 * SAMPLE_BYTES, 100),
    (len(GOOD) - 1, 100)])
def test_a_truncated_file_gives_what_it_holds(size, samples):
    assert_incomplete(GOOD[:size], samples, "truncated")


def test_a_truncated_pipe_gives_what_it_holds():
    assert_incomplete(pipe_form([FAULTS], SAMPLES)[:-5], 99, "truncated")


def test_a_truncated_compressed_record_gives_what_it_holds():
    pieces = compressed(zstd_frame([b"".join(SAMPLES)[:-9]]))
    assert_incomplete(pipe_form([FAULTS], pieces), 99, "truncated")


def test_an_unfinished_file_is_read_to_its_end():
    assert_incomplete(patched(GOOD[:DATA_AT + 70 * SAMPLE_BYTES], 48, 0), 70, "did not finish")


@pytest.mark.parametrize("damage", [bytes(8), record(81, b"not zstd"),
                                    record(83, struct.pack("<Q", 1 << 40))])
def test_damage_keeps_what_came_before(damage):
    assert_incomplete(file_form([FAULTS], [*SAMPLES[:30], damage, *SAMPLES[30:]]), 30, "damaged")


def test_a_short_sample_and_a_damaged_section_are_told_and_skipped():
    features = {**machine([FAULTS]), 14: struct.pack("<I", 1 << 31)}
    capture = imported(file_form([FAULTS], [record(9, struct.pack("<Q", 1)), *SAMPLES], features))
    assert capture.count() == 100
    assert "1 damaged record" in capture.done.stderr and "NUMA nodes" in capture.done.stderr


def zstd_bomb():
    """Runs of one byte that read as records of an unknown type: 13 GB from 400 kB."""
    return file_form([FAULTS], compressed(zstd_frame([(0x50, 1 << 17)] * 100000)))


def alternating_memory_blocks():
    bitmap = struct.pack("<QQQQQQ", 1, 4096, 1, 0, 1 << 23, 1 << 23) + b"\x55" * (1 << 20)
    return file_form([FAULTS], SAMPLES, {22: bitmap})


REFUSED = {
    "is empty": lambda: b"",
    "not a perf.data": lambda: b"#!/bin/sh\n" * 30,
    "big-endian": lambda: b"2ELIFREP" + GOOD[8:],
    "unpack it": lambda: gzip.compress(GOOD),
    "truncated inside its header": lambda: GOOD[:60],
    "list of events": lambda: patched(GOOD, 32, 1 << 60),
    "events is truncated or damaged": lambda: patched(GOOD, DATA_AT - 8, 1 << 50),
    "perf stat": lambda: file_form([FAULTS], [record(76, bytes(40))], {19: b""}),
    "only AUX trace": lambda: pipe_form([FAULTS], [record(71, struct.pack("<Q32x", 8)), bytes(8)]),
    "from its beginning": lambda: pipe_form([], SAMPLES, {}),
    "imported whole": lambda: file_form([FAULTS], SAMPLES, {24: struct.pack("<Q", 1)}),
    "limit of 8192 events": lambda: pipe_form([FAULTS] * 8193, [], {}),
    "limit of 65536 memory ranges": alternating_memory_blocks,
    "limit of 4096 times": zstd_bomb,
    "limit of 128 MiB": lambda: file_form([FAULTS], compressed(zstd_frame([b"x"], window_log=31))),
}


def assert_refused(reason):
    Path("test.db").write_text("the previous capture")
    done = run("import", "perf.data", "-o", "test.db", status=1, preexec_fn=small_address_space)
    assert reason in done.stderr and "perf.data" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert sorted(os.listdir()) == ["perf.data", "test.db"]
    assert Path("test.db").read_text() == "the previous capture"


@pytest.mark.parametrize("reason", REFUSED)
def test_an_unusable_file_is_named_as_such(reason):
    Path("perf.data").write_bytes(REFUSED[reason]())
    assert_refused(reason)


@pytest.mark.parametrize("size_at, limit", [
    (32, "events"), (DATA_AT - 8, "event ids"),
    (DATA_AT + 100 * SAMPLE_BYTES + 8, "bytes in a section")])
def test_a_huge_section_is_refused_before_it_is_loaded(size_at, limit):
    with open("perf.data", "wb") as file:
        file.write(patched(GOOD, size_at, 3 << 30))
        file.truncate(4 << 30)
    assert_refused(limit)


def test_mistakes_on_the_command_line():
    Path("perf.data").write_bytes(GOOD)
    assert "name a perf.data" in run("import", status=2).stderr
    assert "No such file" in run("import", "nothing", status=1).stderr
    assert "directory" in run("import", ".", status=1).stderr
    assert "--symfs" in run("import", "perf.data", "--symfs", "nothing", status=1).stderr
    assert "another with -o" in run("import", "perf.data", "-o", "./perf.data", status=1).stderr
    assert os.listdir() == ["perf.data"]
    run("import", "perf.data", "-o", "%q{NAME}-100%%.db", env={"NAME": "web"})
    assert Path("web-100%.db").stat().st_mode & 0o777 == 0o600


def test_random_damage_never_crashes():
    chance = random.Random(1)
    for _ in range(40):
        data = bytearray(chance.choice([file_form, pipe_form])([FAULTS], SAMPLES[:5]))
        for _ in range(4):
            data[chance.randrange(8, len(data))] = chance.choice([0, 1, 0x80, 0xff])
        Path("perf.data").write_bytes(data)
        done = run("import", "perf.data", status=None)
        assert done.returncode in (0, 1) and done.stderr.startswith("loadstone: ")


def reading_a_pipe(process):
    process.stdin.buffer.write(pipe_form([FAULTS], SAMPLES * 30))  # more than a pipe holds
    process.stdin.flush()


def test_a_signal_leaves_nothing_behind():
    with started(LOADSTONE, "import", "-") as process:
        reading_a_pipe(process)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert os.listdir() == []


def test_the_first_interrupt_is_left_to_the_writer_of_the_pipe():
    with started(LOADSTONE, "import", "-", stderr=subprocess.PIPE) as process:
        reading_a_pipe(process)
        process.send_signal(signal.SIGINT)
        assert "3000 samples" in process.communicate()[1].replace(",", "")
