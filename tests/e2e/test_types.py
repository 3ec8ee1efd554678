"""Types and fields of programs whose hot data is known."""

import contextlib
import functools
import sqlite3
import tempfile

import pytest

from harness import ROOT, Capture, attached, compile_program, record, run, started, tool
from names_checks import assert_facts_match_samples

BUILT = tempfile.TemporaryDirectory(prefix="loadstone-types-")
OVERHEAD = "type IN ('(return address)', '(saved register)')"

# The case's function, and the object, type and fields that it misses the cache on.
STRUCTURES = {
    "array": ("particles", "struct particle", ["hdr.flags"]),
    "list": ("list_build (structures.c:%)", "struct node", ["next"]),
    "table": ("table_build (structures.c:%)", "struct entry", ["hash", "chain"]),
    "flexible": ("flexible (structures.c:%)", "struct samples", ["points.level"]),
    "local": ("nearby", "struct particle", ["mass"]),
}
BUILDS = ["gcc -O2 -gdwarf-5", "gcc -O0 -gdwarf-4", "clang -O2 -gdwarf-4", "clang -O0 -gdwarf-5"]


@functools.lru_cache(maxsize=None)
def built(source, build):
    compiler, *flags = build.split()
    output = tempfile.mkdtemp(dir=BUILT.name) + "/program"
    return compile_program(output, f"names/{source}", compiler=compiler, flags=flags)


def profile(*command):
    return record("--source", "timer", "-F", 4000, "--", *command)


def assert_hottest(capture, type_pattern, fields, object_pattern, optimised=True):
    """The expected type and field come first, in the expected object, where under 2% differ."""
    name, field = capture.rows(
        "SELECT type, field FROM samples WHERE field NOT NULL AND (object_kind IS NOT 'stack' "
        "OR object LIKE ?) GROUP BY 1, 2 ORDER BY count(*) DESC LIMIT 1", object_pattern)[0]
    assert capture.value("SELECT ? LIKE ?", name, type_pattern), name
    assert field in fields
    own = f"object LIKE '{object_pattern}'"
    if capture.share("addr NOT NULL", f"field = '{field}'") <= 0.5:
        # Unoptimised code loads over its address register, which leaves samples without an object.
        assert not optimised, "the hottest field has lost its addresses"
        own = f"({own} OR addr IS NULL AND op NOT NULL AND function LIKE 'hot%')"
    # A table's buckets come from the same function, and are rightly typed as pointers.
    own += f" AND module NOT LIKE '%/libc.so%' AND type IS NOT '{type_pattern} *'"
    assert capture.share(f"type LIKE '{type_pattern}'", own) > 0.9
    assert capture.share(f"type NOT LIKE '{type_pattern}'", f"{own} AND type NOT NULL") < 0.02
    assert capture.count("type LIKE ? AND object_kind IN ('heap', 'global') AND object NOT LIKE ?",
                         type_pattern, object_pattern) < 0.02 * capture.count()


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("case", STRUCTURES)
def test_c_structures(case, build):
    name, type_name, fields = STRUCTURES[case]
    capture = profile(built("structures.c", build), case, 0.1)
    assert_hottest(capture, type_name, fields, name, optimised="-O2" in build)
    assert_facts_match_samples(capture)


@pytest.mark.parametrize("case", ["array", "list", "table"])
def test_the_instruction_alone_gives_type_and_field_after_attaching(case):
    _, type_name, fields = STRUCTURES[case]
    with started(built("structures.c", BUILDS[0]), case, 600) as program:
        program.stdout.readline()
        with attached(program.pid, "--source", "timer", "-F", 4000,
                      "--stop-after", 400) as recorder:
            assert recorder.wait() == 0
    capture = Capture("test.db")
    assert_hottest(capture, type_name, fields, "particles" if case == "array" else "[heap]")
    assert capture.count("object LIKE '%.c:%'") == 0


@pytest.mark.parametrize("build", ["g++ -O2 -g", "g++ -O0 -g -fdebug-types-section",
                                   "clang++ -O2 -g"])
def test_cpp_containers(build):
    program = built("containers.cpp", build)
    capture = profile(program, "vector")
    assert_hottest(capture, "class shapes::Circle", ["radius"], "make_circles (containers.cpp:%)",
                   optimised="-O2" in build)
    assert capture.rows(
        "SELECT f.name, f.offset, f.movable FROM field_rows f JOIN types t ON t.id = f.type_id "
        "WHERE t.name = 'class shapes::Circle' ORDER BY f.offset") == [
            ("_vptr", 0, 0), ("id", 8, 0), ("name", 16, 1), ("radius", 120, 1)]

    capture = profile(program, "map")
    assert_hottest(capture, "struct std::_Rb_tree_node<%Account%", [
        "_M_left", "_M_right", "_M_storage.first", "_M_storage.second.balance"],
        "open_accounts (containers.cpp:%)")
    # At -O0 the load overwrites its base, so the instruction alone names it, as a pair's field.
    assert capture.count("field IN ('_M_storage.second.balance', 'second.balance')")


def test_a_template_that_allocates_any_type_is_a_wrapper():
    capture = record("--source", "faults", "--", built("containers.cpp", "g++ -O2 -g"), "raw")
    assert capture.rows("SELECT object LIKE 'two_arrays (%', type FROM samples GROUP BY object_id "
                        "HAVING count(*) > 1000") == [(1, "struct Account")] * 2


def test_one_line_can_allocate_two_types():
    capture = profile(built("containers.cpp", "g++ -O2 -g"), "hash")
    site = "object LIKE 'hot_hash (containers.cpp:%)'"
    assert capture.value(f"SELECT count(DISTINCT object_id) FROM samples WHERE {site}") == 1
    node, bucket = "type LIKE '%_Hash_node<%Account%'", "type LIKE '%_Hash_node_base *'"
    assert capture.count(f"{site} AND {node} AND field = '_M_nxt'")
    assert capture.count(f"{site} AND {bucket}")
    assert capture.share(f"{node} OR {bucket}", site) > 0.95
    assert_facts_match_samples(capture)


@pytest.mark.parametrize("build", ["rustc -O -g", "rustc -g"])
def test_rust_vec(build):
    capture = profile(built("bodies.rs", build))
    assert_hottest(capture, "bodies::Body", ["mass"], "bodies::make_bodies (bodies.rs:%)")


def test_fortran_arrays_are_told_from_their_descriptors(folder):
    (folder / "mesh.f90").write_text("""
        module mesh
            type cell
                real(8) :: pad(15), energy
            end type
            type(cell), allocatable :: grid(:)
        end module
        use mesh
        allocate(grid(0:262143))
        grid%energy = 1
        do i = 1, 5000000
            total = total + grid(iand(i * 409, 262143))%energy
        end do
        print *, total
        end
    """)
    capture = profile(compile_program("mesh", folder / "mesh.f90", compiler="gfortran"))
    assert_hottest(capture, "struct mesh::cell", ["energy"], "% (mesh.f90:%)")
    assert capture.rows("SELECT f.name, f.size FROM field_rows f JOIN types t ON t.id = f.type_id "
                        "WHERE t.name = 'struct mesh::cell' ORDER BY f.offset") == [
        ("pad", 120), ("energy", 8)]
    capture = record("--watch", "mesh::grid", "--", folder / "mesh")
    assert capture.rows("SELECT DISTINCT object, type, field FROM samples") == [
        ("mesh::grid", "struct mesh::cell[]", None)]


@pytest.mark.parametrize("build", BUILDS + ["gcc -O2 -g -no-pie", "gcc -O2 -g -flto"])
def test_every_shape_of_declaration(build):
    capture = record("--source", "faults", "--", built("declarations.c", build))
    seen = set(capture.rows("SELECT object, object_offset, type, field, function FROM samples "
                            "WHERE file LIKE '%/declarations.c'"))
    assert seen >= {
        ("pages", 1 * 4096, "struct page", "record.id", "main"),
        ("pages", 2 * 4096 + 14, "struct page", "record.range.hi", "main"),
        ("pages", 3 * 4096 + 16, "struct page", "record.value.real", "main"),
        ("pages", 4 * 4096 + 24, "struct page", "record.ratio", "main"),
        ("pages", 5 * 4096 + 28, "struct page", "record.ready|dirty", "main"),
        ("pages", 6 * 4096 + 39, "struct page", "record.tag", "set_tag"),
        ("counters", 4800, "uint64_t", None, "main"),
        ("calls", 0, "struct page", "record.id", "count_calls"),
    }
    assert capture.rows(
        "SELECT DISTINCT c.function FROM inlined_callers c JOIN instruction_names n "
        "USING (instruction_id) WHERE n.function = 'set_tag'") == [("main",)]
    assert_facts_match_samples(capture)


def test_arrays_within_arrays_fold_byte_for_byte():
    capture = record("--source", "faults", "--", built("declarations.c", BUILDS[0]))
    row = [*(name and f"rows.{array}.{name}" for array in ["few"] * 2 + ["many"] * 5
             for name in ["a", None, "b", "b"]), *["rows.c"] * 4]
    ranges = capture.rows("SELECT lo, hi, stride, width, f.name FROM field_ranges "
                          "JOIN field_rows f ON f.id = field_id JOIN types t ON t.id = f.type_id "
                          "WHERE t.name = 'struct matrix'")
    for offset, expected in enumerate(row * 3):
        assert [name for lo, hi, stride, width, name in ranges
                if lo <= offset < hi and (offset - lo) % stride < width
                ] == ([expected] if expected else [])


def test_a_large_array_is_named_without_reading_its_samples():
    capture = record("--source", "faults", "--", built("structures.c", BUILDS[0]), "pages")
    named = ("SELECT sum(samples) FROM facts JOIN object_rows o ON o.id = object_id "
             "WHERE o.name = 'particles' AND field_id NOT NULL")
    before = capture.value(named)
    with contextlib.closing(sqlite3.connect(capture.path)) as db, db:
        db.execute("DELETE FROM sample_rows")
    run("analyze", "-i", capture.path)
    assert capture.value(named) >= 0.99 * before > 1000


@pytest.mark.parametrize("build", ["gcc -O2 -g", "gcc -O3 -funroll-loops -g", "clang -O2 -g"])
def test_instructions_agree_with_addresses_in_optimised_loops(build):
    total, typed, right = profile(built("loops.c", build)).rows(
        "SELECT total(samples), total(samples) FILTER (WHERE n.type_id NOT NULL), "
        "total(samples) FILTER (WHERE n.field_id = f.field_id) FROM facts f "
        "JOIN object_rows o ON o.id = f.object_id AND o.name IN ('items', 'others') "
        "JOIN instruction_names n USING (instruction_id)")[0]
    assert typed > 0.9 * total
    assert right > 0.98 * typed


@pytest.mark.parametrize("build", BUILDS)
def test_the_instruction_alone_is_right_or_silent_where_code_misleads(build):
    said = {function: (type_name, field) for function, type_name, field in record(
        "--source", "faults", "--", built("pitfalls.c", build)).rows(
        "SELECT n.function, t.name, r.name FROM facts f "
        "JOIN object_rows o ON o.id = f.object_id AND o.name = 'pages' "
        "JOIN instruction_names n USING (instruction_id) "
        "LEFT JOIN types t ON t.id = n.type_id LEFT JOIN field_rows r ON r.id = n.field_id")}
    # second[i - 1] can be the very same instruction as first[i + 3].
    for function in ["before_index", "before_int_index"]:
        assert said.pop(function) in [("struct neighbours", "second"), (None, None)]
    assert said == {
        "at_index": ("struct neighbours", "first"),
        "after_growing": ("struct node", "key"),
        "after_appending": ("struct node *", None),
        "through_static": ("struct node", "next"),
        "through_thread_local": ("struct node", "next"),
        "through_thread_pointer": ("struct node", "key"),
        "in_bucket": ("struct chained *", None),
    }


@pytest.mark.parametrize("build", BUILDS)
def test_a_local_array_is_not_taken_for_its_neighbour(build):
    program = built("pitfalls.c", build + " -fno-stack-clash-protection")
    capture = record("--source", "faults", "--", program)
    source = (ROOT / "tests/workloads/names/pitfalls.c").read_text().splitlines()
    for array in ["nodes", "links"]:
        line = next(n for n, text in enumerate(source, 1) if f"){array})[i - 1]" in text)
        among = f"function = 'before_local_index' AND line = {line}"
        named = capture.share(f"object = '{array}'", among)
        assert named == 1 or "-O2" in build and capture.share("object LIKE '[stack%'", among) == 1


def test_thread_local_struct():
    capture = profile(built("structures.c", BUILDS[0]), "thread", 0.1)
    assert_hottest(capture, "struct particle", ["y"], "own")
    assert capture.share("object_kind = 'tls'", "object = 'own'") == 1


def test_a_named_range_has_the_type_that_the_program_gave():
    capture = profile(built("structures.c", BUILDS[0]), "range", 0.1)
    assert_hottest(capture, "struct particle", ["z"], "pool")


def test_an_arena_of_mixed_types_has_none_of_its_own():
    capture = profile(built("structures.c", BUILDS[0]), "arena", 0.1)
    among = "object LIKE 'arena (%' AND function = "
    assert capture.share("type = 'struct node' AND field = 'next'", among + "'hot_list'") > 0.98
    assert capture.share("type = 'struct particle'", among + "'hot_array'") > 0.98
    assert capture.rows("SELECT type_id FROM object_rows WHERE name LIKE 'arena (%'") == [(None,)]


def test_most_of_a_real_interpreter_is_typed():
    script = ("d = {str(i * 7919): (i, str(i)) for i in range(100000)}\n"
              "print(len(sorted(d, key=lambda k: k[::-1])), sum(v[0] for v in d.values()))")
    # Python 3.13 comes within five points of the limits, so the shares need thousands of samples.
    capture = record("--source", "timer", "-F", 10000, "--", tool("python3-dbg"), "-c", script)
    assert capture.share("type NOT NULL", "addr NOT NULL") >= 0.7
    assert capture.share("type NOT NULL", f"addr NOT NULL AND ({OVERHEAD}) IS NOT 1") >= 0.7
    # Since Python 3.12 the count is in an anonymous union.
    assert capture.count("type = 'struct _object' "
                         "AND field IN ('ob_refcnt', 'ob_refcnt|ob_refcnt_split')")
    assert_facts_match_samples(capture)
