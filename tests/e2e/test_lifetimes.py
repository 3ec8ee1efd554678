"""Memory is not named for what it holds only earlier or later, or nearby."""

import pytest

from harness import compile_program, record


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_instruction_does_not_name_what_is_not_there(compiler):
    program = compile_program("lifetimes", "names/lifetimes.cpp", compiler=compiler,
                              flags=["-O2", "-g", "-fno-stack-clash-protection"])
    capture = record("--source", "faults", "--", program)
    assert dict(capture.rows(
        "SELECT n.function, f.name FROM instruction_names n "
        "LEFT JOIN field_rows f ON f.id = n.field_id WHERE n.instruction_id IN ("
        "SELECT instruction_id FROM facts JOIN objects USING (object_id) "
        "WHERE object = 'main::pages')")) == {
            "take": None, "peek": None,
            "allocating": "price", "give_back": None, "using_it": "weight",
            "past_the_array": None, "in_the_array": "heads", "in_the_bytes": "slots"}
    (slot,), = capture.rows("SELECT object FROM samples WHERE function = 'Draft::~Draft'")
    assert slot == "draft" or slot.startswith("[stack")
