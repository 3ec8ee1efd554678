"""The public views beside `samples`, read with stock SQLite, on a program with known answers."""

import csv
import io
import os

import pytest

from harness import compile_program, record, run
from made_up import edit

BLOCK = "(SELECT object_id FROM objects WHERE function = 'new_entries')"


def recorded(*options, flags=("-O0", "-g")):
    program = compile_program("call_paths", "call_paths.c", flags=flags)
    return record(*options, "--", program)


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    os.chdir(tmp_path_factory.mktemp("views"))
    return recorded("--source", "faults", "-g")


def ready(capture, name):
    text = run("sql", "-i", capture.path, "--format", "csv", name).stdout
    return list(csv.DictReader(io.StringIO(text)))


def test_objects_have_one_row_each_that_agrees_with_samples(capture):
    columns = "object_kind, variable, type, size, element_size, blocks"
    assert capture.rows(f"SELECT {columns} FROM objects WHERE object_id = {BLOCK}") == [
        ("heap", "entries", "struct entry", 256 * 4096, 4096, 1)]
    assert capture.rows(f"SELECT {columns} FROM objects WHERE object = 'totals'") == [
        ("global", "totals", "long", 8 * 4096, 8, None)]
    assert capture.value("SELECT count(*) FROM samples JOIN objects"
                         " USING (object_id, object, object_kind)") == capture.count(
        "object_id NOTNULL")


def test_fields_are_all_there_sampled_or_not(capture):
    assert capture.rows("SELECT field, offset, size FROM fields WHERE type = 'struct entry'"
                        " ORDER BY offset") == [
        ("title", 0, 1024), ("header.count", 1024, 8), ("header.flags", 1032, 8),
        ("body", 1040, 3056)]
    assert [row["field"] for row in ready(capture, "unsampled-fields")
            if row["type"] == "struct entry"] == ["title", "header.flags", "body"]


def test_stacks_spell_out_inlined_and_real_calls(capture):
    assert capture.rows(
        "SELECT depth, c.function, inlined, count(*) FROM samples s JOIN stacks c USING (sample_id)"
        f" WHERE s.object_id = {BLOCK} AND s.function = 'mark' AND depth <= 3 GROUP BY 1, 2, 3"
    ) == [
        (0, "mark", 1, 40), (1, "mark_range", 0, 40), (2, "import", 0, 30), (2, "repair", 0, 10),
        (3, "main", 0, 40)]
    first = ready(capture, "callers")[0]
    assert (first["samples"], first["function"], first["caller"]) == ("40", "mark", "mark_range")


@pytest.mark.parametrize("options", [["--source", "faults"], ["-g", "--first-touch", "-F", 20000]],
                         ids=["without callers", "with first touches"])
def test_each_sample_has_one_stack_that_starts_with_its_own_function(options):
    program = compile_program("call_paths", "call_paths.c")
    capture = record(*options, "--", program, 20_000_000)
    assert capture.count() > 20
    columns = "sample_id, function, file, line, module, ip"
    assert capture.rows(f"SELECT {columns} FROM stacks WHERE depth = 0 ORDER BY 1") == capture.rows(
        f"SELECT {columns} FROM samples ORDER BY 1")
    assert capture.rows("SELECT sample_id FROM stacks GROUP BY 1 HAVING count(*) != max(depth) + 1"
                        " OR count(*) != count(DISTINCT depth)") == []


def test_allocation_stacks_lead_from_the_allocators_caller_outwards(capture):
    assert capture.rows("SELECT depth, function, inlined FROM allocation_stacks"
                        f" WHERE object_id = {BLOCK} AND depth < 3 ORDER BY depth") == [
        (0, "new_entries", 1), (1, "open_store", 0), (2, "main", 0)]
    assert [row["function"] for row in ready(capture, "allocators")[:2]] == [
        "new_entries", "open_store"]


def test_samples_for_each_mib(capture):
    rows = {row["object"]: row for row in ready(capture, "samples-per-mib")}
    assert float(rows["totals"]["samples_per_mib"]) == capture.count("object = 'totals'") * 32


def test_frames_that_form_a_ring_end_the_walk():
    capture = recorded("--source", "faults", "-g")
    edit(capture, "UPDATE frames SET caller_id = id")
    for view in ("stacks", "allocation_stacks"):
        assert 0 < capture.value(f"SELECT max(depth) FROM {view}") < 30


def test_analyze_keeps_the_names_from_a_missing_file_that_has_no_samples():
    capture = recorded("--source", "faults", "-g")
    # As if the program had only allocated, and a library had done all the work.
    for table in ("sample_rows", "rollups", "use_rollups", "slice_rollups", "facts"):
        edit(capture, f"DELETE FROM {table}")
    query = "SELECT function FROM allocation_stacks ORDER BY object_id, depth"
    before = capture.rows(query)
    os.remove("call_paths")
    said = run("analyze", "-i", capture.path).stderr
    assert "call_paths or its debug information is missing" in said and "keeps its" in said
    assert capture.rows(query) == before and ("open_store",) in before
