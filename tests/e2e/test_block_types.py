"""Which type a heap block gets, and how far into the block it reaches."""

import functools
import tempfile

import pytest

from harness import compile_program, record
from heap_checks import faults
from names_checks import assert_facts_match_samples

BUILT = tempfile.TemporaryDirectory(prefix="loadstone-blocks-")
UNKNOWN = (None, None)

# For each function of blocks.c: its block's type, and the names on the pages after the first.
BLOCKS = {
    "header_with_pointer": ("struct message", {UNKNOWN}),
    "header_alone": ("struct message", {UNKNOWN}),
    "header_before_pointer": ("struct base", {UNKNOWN}),
    "header_before_array": ("struct cell", {("struct cell", "weight")}),
    "flexible": ("struct text", {("struct text", "bytes")}),
    "one_element": ("struct old_text", {("struct old_text", "bytes")}),
    "overrun_array": (None, {("struct short_text", "bytes"), UNKNOWN}),
    "counted": ("struct message", {("struct message", "to")}),
    "indexed_elsewhere": ("struct cell", {("struct cell", "note")}),
    "rounded_up": ("struct odd", {("struct odd", "parts")}),
    "two_arrays": ("struct cell", {("struct cell", "key"), UNKNOWN}),
    "behind_prefix": ("struct cell", {("struct cell", "weight")}),
    "behind_prefix_unseen": ("struct derived", {UNKNOWN}),
    "members_only": (None, {("long", None)}),
    "packed_members": (None, {("struct reading", "time")}),
    "cast_to_derived": ("struct base", {UNKNOWN}),
}


@functools.lru_cache(maxsize=None)
def build(source, command):
    compiler, *flags = command.split()
    output = tempfile.mkdtemp(dir=BUILT.name) + "/program"
    return compile_program(output, f"names/{source}", compiler=compiler, flags=[*flags, "-g"])


def named(capture, function):
    """The type of the function's most sampled block, and the names that it has on many pages."""
    object_id, type_name = capture.rows(
        "SELECT object_id, o.type FROM samples JOIN objects o USING (object_id) "
        "WHERE o.function = ? GROUP BY 1 ORDER BY count(*) DESC", function)[0]
    return type_name, set(capture.rows("SELECT type, field FROM samples WHERE object_id = ? "
                                       "GROUP BY 1, 2 HAVING count(*) > 8", object_id))


@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2", "clang -O3"])
def test_a_type_reaches_as_far_as_its_evidence(command):
    capture = faults(build("blocks.c", command))
    assert {function: named(capture, function) for function in BLOCKS} == BLOCKS
    assert capture.count("object LIKE 'two_arrays (%' AND object_offset >= 1 << 18 "
                         "AND type NOT NULL") == 0
    for function in "members_only", "packed_members":
        [row] = capture.report("objects", "--object", f"{function} (")["rows"]
        assert row["type"] is None
    assert_facts_match_samples(capture)


@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O1", "gcc -O2", "clang -O2"])
def test_a_payload_is_no_array_of_headers(command):
    capture = faults(build("payloads.c", command))
    for function, right, may_lack in [
            ("same_size", ("struct point", "y"), False),
            ("twice_the_size", ("struct wide", "y"), False),
            ("half_the_size", ("struct pair", "y"), True),
            ("backwards", ("struct point", "y"), True),
            ("without_variable", ("struct point", "y"), True),
            ("inner_arrays", ("struct row", "cells"), False),
            ("like_first_member", ("long", None), False),
            ("rounded_size", ("long", None), False),
            ("flexible_member", ("struct path", "points.y"), False),
            ("numbers", ("long", None), command == "gcc -O0")]:
        names = set(capture.rows("SELECT type, field FROM samples WHERE object LIKE ? "
                                 "AND object_offset >= 4000", f"{function} (%"))
        assert names and names <= ({right, UNKNOWN} if may_lack else {right}), function
    assert_facts_match_samples(capture)


@pytest.mark.parametrize("command", ["g++ -O2", "clang++ -O2"])
def test_a_reused_block_does_not_keep_its_first_type(command):
    capture = record("--source", "timer", "-F", 10000, "--", build("reuse.cpp", command))
    block = "object LIKE 'main (reuse.cpp:%'"
    assert capture.count(f"{block} AND object_offset % 32 = 8") > 20
    assert set(capture.rows(f"SELECT type, field FROM samples WHERE {block}")) <= {
        UNKNOWN, ("struct Cat", "paws"), ("struct Dog", "bite")}
    [row] = capture.report("objects", "--object", "main (reuse.cpp:")["rows"]
    assert row["type"] in (None, "struct Cat")
    assert_facts_match_samples(capture)


def test_a_vec_of_other_elements_does_not_keep_its_first_type():
    capture = record("--source", "timer", "-F", 10000, "--", build("reuse.rs", "rustc -O"))
    assert capture.share("field ISNULL", "object LIKE 'reuse::main (%'") > 0.95
    [row] = capture.report("objects", "--object", "reuse::main (")["rows"][:1]
    assert row["type"] in (None, "u64")
    assert "is used as reuse::Order, and as something else" in capture.text()


@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2", "clang -O2"])
def test_a_pointer_into_the_middle_of_an_element_names_no_other_field(command):
    capture = faults(build("false_pointer.c", command))
    assert capture.count("function = 'fill_odd' AND object_kind = 'heap'") > 90
    assert named(capture, "main") == ("struct cell", {("struct cell", "second")})


@pytest.mark.parametrize("case, reason", [
    ("header_alone", "has bytes beside its struct message"),
    ("members_only", "show long, which may be only a member"),
])
def test_a_note_says_why_a_block_has_no_type(case, reason):
    assert reason in faults(build("blocks.c", "gcc -O2"), case).text()


@pytest.mark.parametrize("command", ["g++ -O2", "clang++ -O0"])
def test_cpp_holders_go_by_what_they_hold(command):
    capture = faults(build("holders.cpp", command))
    for function in ["shared", "shared_with_allocator", "in_list", "in_forward_list", "in_set"]:
        assert named(capture, function) == ("struct Order", {("struct Order", "history")})
    assert named(capture, "after_cookie") == ("struct Counted", {("struct Counted", "second")})
    assert named(capture, "characters") == ("char", {("char", None)})
    assert capture.report("--type", "Order")["capture"]["chosen_samples"] > 5 * 60
    assert_facts_match_samples(capture)


def test_a_class_is_not_the_mutex_inside_it():
    program = build("holders.cpp", "g++ -O2")
    capture = record("--source", "timer", "-F", 4000, "--", program, "store")
    assert capture.share("type = 'struct MemoryStore'", "object LIKE 'open_store (%'") == 1
    assert capture.share("field = 'index_lock'", "object LIKE 'open_store (%'") > 0.5
    assert "contended lock" in capture.report("sharing", "--object", "open_store (")[
        "rows"][0]["advice"]

    capture = record("--source", "timer", "-F", 4000, "--", program, "shards")
    assert capture.share("type = 'struct Shard'", "object LIKE 'use_shards (%'") == 1
    assert "from 48 to 64 bytes with alignas(64) on struct Shard" in capture.report(
        "sharing", "--object", "use_shards (")["rows"][0]["advice"]


@pytest.mark.parametrize("command", ["rustc -O", "rustc"])
def test_rust_holders_go_by_what_they_hold(command):
    capture = faults(build("holders.rs", command))
    for function in ["holders::in_rc", "holders::in_arc", "holders::in_vec"]:
        assert named(capture, function) == ("holders::Order", {("holders::Order", "history")})
    # The table has 2^17 buckets of 64 bytes, and then its control bytes.
    table = "object LIKE 'holders::in_table (%'"
    assert capture.share("field ISNULL", f"{table} AND object_offset >= 64 << 17") == 1
    assert capture.count(f"{table} AND object_offset < 64 << 17 AND type = 'u8'") == 0
    assert_facts_match_samples(capture)


def test_a_growing_table_gives_its_control_bytes_no_field():
    program = build("holders.rs", "rustc -O")
    capture = record("--source", "timer", "-F", 10000, "--", program, "grow")
    table = "object LIKE 'holders::in_growing_table (%'"
    # A table of n buckets takes 64 n bytes, then n + 16 control bytes.
    control = ("sample_id IN (SELECT s.id FROM sample_rows s JOIN regions r ON r.id = s.region_id "
               "WHERE s.offset >= (r.size - 16) / 65 * 64)")
    assert capture.share("coalesce(type, 'u8') = 'u8'", f"{table} AND {control}") > 0.98
    assert capture.share("field = '1.cold' AND op = 'load'", table) < 0.005
