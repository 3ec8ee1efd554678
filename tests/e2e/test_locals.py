"""A local variable is named only for accesses that lie inside it."""

import pytest

from harness import compile_program, record

CLEAR = ["by_index", "from_one"]
MISLEADING = ["far_shifted", "from_the_end", "one_of_three", "of_variable_length", "from_alloca"]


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
