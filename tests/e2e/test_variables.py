"""Heap data under the names that its authors use: one object for one thing."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import ROOT, Capture, attached, compile_program, record, run, started, wait_until
from names_checks import assert_facts_match_samples

FOLDER = ROOT / "tests/workloads/variables"
UNIT_BYTES = 1 << 16


def built(source, build, *more, output="program"):
    compiler, *flags = build.split()
    return compile_program(output, FOLDER / source, compiler=compiler, flags=[*flags, *more])


def hot_objects(capture, columns="variable, type"):
    """Those with a twentieth of the samples."""
    return set(capture.rows(
        f"SELECT {columns} FROM objects WHERE object_id IN (SELECT object_id FROM samples"
        " GROUP BY 1 HAVING count(*) * 20 > (SELECT count(addr) FROM samples))"))


@pytest.mark.parametrize("source, build", [
    ("holders.c", "gcc -O0"), ("holders.c", "gcc -O2"), ("holders.c", "clang -O2"),
    ("holders.cpp", "g++ -O2 -std=c++17"), ("holders.cpp", "g++ -O3 -std=c++17"),
    ("holders.cpp", "clang++ -O2 -std=c++17"), ("holders.rs", "rustc -O"),
    ("holders.f90", "gfortran -O2")])
def test_each_block_has_the_variable_that_holds_it(source, build):
    comments = re.findall(r"(?:/\*|//|!) (\d.*)", (FOLDER / source).read_text())
    expected = sorted((int(units), name) for comment in comments
                      for units, name in re.findall(r"(\d+) ([\w.:\[\]]+)", comment))
    capture = record("--source", "faults", "--", built(source, build, "-g"))
    assert len(expected) >= 5
    assert capture.rows("SELECT size / ?1, variable FROM objects WHERE blocks AND size >= ?1"
                        " AND size % ?1 < 4096 ORDER BY 1", UNIT_BYTES) == expected
    assert capture.share("variable NOTNULL", "object_kind = 'heap' AND object != '[heap]'") > 0.95
    assert_facts_match_samples(capture)


@pytest.mark.parametrize("level", [1, 2])
def test_neither_an_iterator_nor_a_variable_of_rustc_holds_a_block(level):
    program = built("iterators.rs", f"rustc -g -Copt-level={level}")
    capture = record("--source", "faults", "--", program)
    assert capture.rows("SELECT variable FROM objects WHERE blocks AND size > ? ORDER BY size",
                        UNIT_BYTES) == [("ring",), ("queue",), ("found",), ("val",), (None,)]


def test_a_container_of_owners_and_what_they_own_are_two_objects():
    Path("owners.cpp").write_text("""
        #include <memory>
        #include <vector>
        struct Page { char bytes[500] = {1}; };
        int main() {
            std::vector<std::unique_ptr<Page>> pages;
            for (int i = 0; i < 50000; i++) pages.push_back(std::make_unique<Page>());
            return pages[7]->bytes[1];
        }""")
    program = built(Path("owners.cpp").resolve(), "g++ -O2 -g -std=c++17")
    capture = record("--source", "faults", "--", program)
    assert capture.rows("SELECT variable, blocks = 50000 FROM objects WHERE function = 'main'"
                        " AND blocks ORDER BY 1") == [("pages", 0), ("pages[]", 1)]


def test_without_debug_information_a_constructor_still_makes_two_objects():
    capture = record("--source", "faults", "--", built("holders.cpp", "g++ -O2 -std=c++17"))
    assert capture.rows("SELECT size / ?, blocks FROM objects WHERE function = 'Matrix::Matrix'"
                        " ORDER BY 1", UNIT_BYTES) == [(11, 1), (12, 1)]


def test_blocks_that_no_variable_is_seen_to_hold():
    shutil.copy(FOLDER / "unheld.c", ".")
    source = Path("unheld.c").resolve()
    capture = record("--source", "faults", "--", built(source, "gcc -O2 -g"))

    def objects(function, columns):
        return capture.rows(f"SELECT {columns} FROM object_rows WHERE function = ? ORDER BY size",
                            function)

    assert objects("for_hot_code", "variable") == [("prices",)]
    assert objects("for_no_one", "variable, source_text") == [
        (None, "fill(malloc(MIB), 1, MIB); /* nobody's */")]
    assert objects("node_new", "variable, blocks, stacks") == [("node", 1200, 2)]
    assert objects("interpret", "blocks, distinction") == [
        (2, "blocks of 1 MiB"), (1, "blocks of 3 MiB")]
    assert objects("grow", "blocks") == [(3,)]
    assert_facts_match_samples(capture)

    source.write_text("\n" + source.read_text())
    later = Path("program").stat().st_mtime + 10
    os.utime(source, (later, later))
    run("analyze", "-i", capture.path)
    assert objects("for_no_one", "source_text") == [(None,)]


def test_a_site_that_makes_many_types_is_shown_by_type():
    capture = record("-F", "10000", "--", built("objects.c", "gcc -O2 -g"))
    assert hot_objects(capture, "function, type, blocks") >= {
        ("object_new", "struct table", 1 << 17), ("object_new", "struct closure", 1 << 17)}
    assert capture.count("type = 'struct table' AND object_id IN"
                         " (SELECT object_id FROM objects WHERE type = 'struct closure')") == 0
    assert_facts_match_samples(capture)


def assert_store_is_divided(capture):
    assert {kind for _, kind in hot_objects(capture)} == {
        "struct entry", "struct value", "struct entry *", "float"}
    assert {("store.buckets", "struct entry *"), ("store.scores", "float")} < hot_objects(capture)
    assert_facts_match_samples(capture)


def test_a_private_allocator_is_shown_by_type_and_variable():
    assert_store_is_divided(record("-F", "10000", "--", built("store.c", "gcc -O2 -g")))


def test_attached_heaps_are_divided_and_those_of_one_program_are_one():
    with started(built("store.c", "gcc -O2 -g"), 3) as store:
        assert [store.stdout.readline() for _ in range(3)] == ["ready\n"] * 3
        with attached(store.pid, "-F", "5000") as recorder:
            wait_until(lambda: run("sql", "-i", "test.db", "--format", "csv",
                                   "SELECT count(*) > 3000 FROM samples").stdout.split()[-1] == "1")
            recorder.send_signal(signal.SIGINT)
            recorder.wait()
        store.stdin.close()
        store.wait()
    capture = Capture("test.db")
    assert hot_objects(capture, "object, processes") == {("[heap]", 3)}
    assert capture.value("SELECT size FROM objects WHERE variable = 'store.scores'"
                         ) == pytest.approx(8 << 20, rel=0.05)
    # The processes write to the same addresses, but each in memory of its own.
    assert not capture.report("sharing")["rows"]
    assert_store_is_divided(capture)


def test_what_an_openmp_loop_captures_keeps_its_name():
    capture = record("--no-heap", "--", built("captured.cpp", "g++ -O2 -g -fopenmp"))
    assert capture.share("variable = 'values'", "function = 'gather' AND type = 'double'") > 0.95


def test_a_lock_in_a_shared_pointer_is_named_as_a_whole():
    capture = record("-F", "4000", "--", built("captured.cpp", "g++ -O2 -g -fopenmp"))
    assert capture.share("type = 'class std::mutex' AND field ISNULL",
                         "variable = 'table_lock'") > 0.95
    lines = capture.report("sharing", "--object", "table_lock")["rows"]
    assert {field for line in lines for field in line["fields"]} == {"table_lock"}


def test_the_address_tells_which_array_of_a_struct_is_indexed():
    capture = record("--", built("state.c", "gcc -O2 -g -fopenmp"))
    assert capture.share("function = 'tally._omp_fn.0'", "variable = 'state'") > 0.99
    assert capture.share("field = 'counts'", "variable = 'state'") > 0.99


@pytest.mark.parametrize("build", ["gcc -O2 -g", "clang -O2 -g"])
def test_a_union_s_member_is_named_where_the_code_tells_it(build):
    capture = record("--source", "faults", "--", built("unions.c", build))
    assert set(capture.rows("SELECT function, field FROM samples"
                            " WHERE object IN ('slots', 'cells')")) == {
        ("by_offset", "key.next"), ("by_type", "value.tag"), ("by_number", "as.real"),
        ("by_width", "as.flag"), ("by_line", "as.integer"), ("by_nothing", "as")}
    assert capture.rows("SELECT offset, size FROM fields WHERE field = 'key.next'") == [(12, 4)]
    layout = capture.report("layout", "struct cell")["rows"]
    assert [(row["field"], row["samples"] >= 4) for row in layout if row.get("field")] == [
        ("id", False), ("as", True)]
    assert set(capture.rows("SELECT type, field FROM samples WHERE variable = 'index_lock'")) == {
        ("pthread_mutex_t", None)}
    assert_facts_match_samples(capture)


def shapes(library_build):
    built("shapes.cpp", library_build, "-shared", "-fPIC", output="libshapes.so")
    return record("--", built("shapes.cpp", "g++ -O2 -g", "-DUSER", "-L.", "-lshapes",
                              f"-Wl,-rpath,{Path.cwd()}"))


def assert_shapes_are_named(capture):
    assert capture.share("type = 'struct geometry::Shape' AND field = 'area'",
                         "function = 'measure' AND object_kind = 'heap'") > 0.95


def test_a_class_is_followed_to_another_module():
    assert_shapes_are_named(shapes("g++ -O2 -g"))


def test_a_class_is_followed_to_a_type_unit():
    build = "g++ -O2 -g -fdebug-types-section"
    built("shapes.cpp", build, "-c", output="shapes.o")
    assert_shapes_are_named(record("--", built("shapes.cpp", build, "-DUSER", "shapes.o")))


def test_a_note_says_why_types_are_missing():
    assert "only declares geometry::Shape, and no module defines it" in shapes("g++ -O2").text()
    capture = record("--", built("objects.c", "gcc -O2 -g1"))
    assert "describes its lines but not its variables" in capture.text()


def test_own_code_is_the_first_frame_outside_the_libraries():
    program = built("holders.cpp", "g++ -O2 -g -std=c++17")
    capture = record("--source", "faults", "--call-graph", "dwarf", "--", program)
    filled = "variable = 'weights' AND module LIKE '%/libc.so%'"
    assert capture.share("own_function = 'fill' AND own_file LIKE '%/holders.cpp'", filled) > 0.9
    assert capture.count("own_file LIKE '%/include/c++/%'") == 0
    capture = record("--source", "faults", "--", program)
    assert capture.share("own_function ISNULL", filled) == 1
