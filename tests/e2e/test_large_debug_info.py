"""Large debug information is read when its samples are worth it, or on request."""

import os
import shutil
import struct
from pathlib import Path

import pytest

from harness import compile_program, record, run
from tmux import top

SYMBOLS = "object = 'cells' AND function = 'fill_cells'"
DESCRIBED = f"{SYMBOLS} AND type = 'struct cell' AND field = 'key' AND line NOT NULL"
FALSE_ADVICE = ["has no debug info", "build it with -g", "is missing"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    compile_program(folder / "liblarge.so", "names/large_library.c",
                    flags=("-O1", "-g", "-shared", "-fPIC"))
    compile_program(folder / "program", "names/large_library_user.c",
                    flags=("-O1", "-g", f"-L{folder}", "-llarge", "-Wl,-rpath,$ORIGIN"))
    return folder


@pytest.fixture(autouse=True)
def binaries(built, folder):
    for name in ["liblarge.so", "program"]:
        shutil.copy(built / name, folder)


def enlarge(path, mib):
    """Moves .debug_str to the end of the file, and pads it with a hole that takes no disk."""
    image = bytearray(Path(path).read_bytes())
    table, = struct.unpack_from("<Q", image, 0x28)
    step, count, names_index = struct.unpack_from("<3H", image, 0x3a)
    names, = struct.unpack_from("<Q", image, table + names_index * step + 0x18)
    header, = (at for at in range(table, table + count * step, step) if image.startswith(
        b".debug_str\0", names + struct.unpack_from("<I", image, at)[0]))
    offset, size = struct.unpack_from("<2Q", image, header + 0x18)
    struct.pack_into("<2Q", image, header + 0x18, len(image), mib << 20)
    Path(path).write_bytes(image + image[offset:offset + size])
    os.truncate(path, len(image) + (mib << 20))


def faults(*words, options=()):
    return record("--source", "faults", *options, "--", "./program", *words)


def unread_notes(capture):
    return [note for note, in capture.rows("SELECT note FROM name_notes") if "not read" in note]


def test_a_few_samples_get_symbols_and_a_note_until_the_user_asks():
    enlarge("liblarge.so", 100)
    capture = faults("fill", 8)
    assert capture.count(SYMBOLS) == 8 and not capture.count(f"{SYMBOLS} AND line NOT NULL")
    note, = unread_notes(capture)
    assert "liblarge.so" in note and "100 MiB" in note
    assert note.endswith("`loadstone analyze --read-debug-info`")
    for view in [["summary"], ["annotate", "fill_cells"]]:
        said = capture.text(*view)
        assert note in said and not any(advice in said for advice in FALSE_ADVICE)

    run("analyze", "-i", "test.db", "--read-debug-info")
    assert capture.count(DESCRIBED) == 8 and not unread_notes(capture)
    # What was read once is read again without the option.
    assert "cells[i].key = i;" in capture.text("annotate", "fill_cells")
    said = run("analyze", "-i", "test.db", "--force").stderr
    assert capture.count(DESCRIBED) == 8 and not any(advice in said for advice in FALSE_ADVICE)


@pytest.mark.parametrize("mib, pages, options, is_read", [
    (99, 8, [], True),
    (100, 8, ["--read-debug-info"], True),
    (100, 120, [], True),
    (1000, 120, [], False),
    (1000, 256, [], True),
])
def test_size_is_weighed_against_samples(mib, pages, options, is_read):
    enlarge("liblarge.so", mib)
    capture = faults("fill", pages, options=options)
    assert capture.count(SYMBOLS) == pages
    assert capture.count(DESCRIBED) == (pages if is_read else 0)
    assert len(unread_notes(capture)) == (not is_read)


def test_samples_in_its_blocks_count_for_a_library():
    enlarge("liblarge.so", 1000)
    capture = faults("make", 256)
    assert capture.count("object LIKE 'make_cells (large_library.c:%'") >= 250


def test_samples_in_its_process_count_for_a_program():
    enlarge("program", 1000)
    capture = faults("alone", 256, options=["--no-heap"])
    assert capture.count("module LIKE '%/program'") < 20 and not unread_notes(capture)


def test_the_recordings_of_a_merged_capture_add_up():
    enlarge("liblarge.so", 100)
    os.rename(faults("fill", 60).path, "first.db")
    capture = faults("fill", 60)
    assert unread_notes(capture)
    os.rename(capture.path, "second.db")
    run("merge", "-o", "test.db", "first.db", "second.db")
    run("analyze", "-i", "test.db")
    assert capture.count(DESCRIBED) == 120


def test_top_reads_it_once_it_is_busy():
    enlarge("liblarge.so", 1000)
    with top("--delay", "100ms", "--window", "400ms", "--source", "faults", "--", "./program",
             "live", size=(120, 24)) as pane:
        pane.wait("global +cells", r"`loadstone\s+top`\s+with\s+--read-debug-info")
        Path("busy").touch()
        pane.wait("cells .*cell +key", without="--read-debug-info")
        assert pane.quit() == 0
