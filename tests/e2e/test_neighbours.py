"""A local variable or a field is named only for accesses that lie inside it."""

import pytest

from harness import compile_program, record

CLEAR = ["by_index", "from_one"]
MISLEADING = ["far_shifted", "from_the_end", "one_of_three", "of_variable_length", "from_alloca",
              "below_large_array", "shifted_bytes", "by_remainder"]


@pytest.mark.parametrize("probes", ["-fno-stack-clash-protection", "-fstack-clash-protection"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_local_is_not_named_for_its_neighbours_accesses(compiler, level, probes):
    program = compile_program("locals", "names/locals.c", compiler=compiler,
                              flags=[level, probes, "-g"])
    capture = record("--source", "faults", "--", program)
    for function in CLEAR + MISLEADING:
        assert capture.count("function = ? AND object_kind = 'stack'", function) >= 30
    assert capture.rows("SELECT DISTINCT function, object FROM samples "
                        "WHERE object IN ('idle', 'spare')") == []
    for function in CLEAR:
        assert capture.count("function = ? AND object = 'used' AND field = 'ask'", function) >= 30


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_folded_offset_gives_the_true_field_or_none(compiler, level):
    program = compile_program("offsets", "names/offsets.c", compiler=compiler, flags=[level, "-g"])
    said = record("--source", "faults", "--", program).rows(
        "SELECT n.function, t.name, r.name FROM facts f "
        "JOIN object_rows o ON o.id = f.object_id AND o.name = 'pages' "
        "JOIN instruction_names n USING (instruction_id) "
        "LEFT JOIN types t ON t.id = n.type_id LEFT JOIN field_rows r ON r.id = n.field_id")
    truth = {"from_link": ("struct task", "counts"), "first_in_arena": ("struct point", "y"),
             "shifted_in_tail": ("struct path", "points.y"),
             "shifted_past_header": ("struct path", "points.y"),
             "by_remainder": ("struct rings", "ring"), "from_header": ("struct shape", "corners"),
             "by_late_remainder": ("struct short_ring", "ring")}
    assert {function for function, _, _ in said} == set(truth)
    assert [row for row in said if row[1:] not in [truth[row[0]], (None, None)]] == []
