"""Which frame of an allocation stack names a heap object."""

import re

import pytest

from harness import ROOT, compile_program, record, run
from names_checks import assert_facts_match_samples

SOURCE = (ROOT / "tests/workloads/names/sites.c").read_text().splitlines()


def site(function, statement):
    line, = [number for number, text in enumerate(SOURCE, 1) if statement in text]
    return f"{function} (sites.c:{line})"


def touched_sites(capture):
    return {name for name, in capture.rows(
        "SELECT object FROM samples WHERE object_kind = 'heap' AND object != '[heap]' "
        "GROUP BY object_id HAVING count(*) > 100")}


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "clang -O2 -fno-plt"])
def test_wrappers_are_looked_through(build):
    compiler, *flags = build.split()
    program = compile_program("sites", "names/sites.c", compiler=compiler, flags=["-g", *flags])
    capture = record("--source", "faults", "--", program)
    expected = {
        site("first_caller", "touch(xmalloc("),
        site("second_caller", "touch(pool_alloc("),
        site("test_malloc", "touch(malloc("),
        site("image_calloc", "return calloc("),
        site("copy_text", "strdup("),
    }
    others = touched_sites(capture) - expected
    assert touched_sites(capture) >= expected
    assert [name.split()[0] for name in others] == ["obtain"]
    # Two stacks with one meaningful frame are one object.
    assert capture.rows("SELECT blocks FROM objects WHERE function = 'first_caller'") == [(2,)]
    assert capture.rows("SELECT size FROM objects WHERE function = 'never_touched'") == [(1 << 26,)]
    assert_facts_match_samples(capture)

    run("analyze", "-i", capture.path, "--wrapper", "unused", "--wrapper", "obtain")
    assert touched_sites(capture) == expected | {site("third_caller", "touch(obtain(")}


def test_without_lines_a_site_is_a_place_in_its_module():
    compile_program("sites", "names/sites.c", flags=["-O1"])
    names = touched_sites(record("--source", "faults", "--", "./sites"))
    assert any(re.fullmatch(r"first_caller \(sites\+0x[0-9a-f]+\)", name) for name in names)

    compile_program("sites", "names/sites.c", flags=["-O1", "-s"])
    names = touched_sites(record("--source", "faults", "--", "./sites"))
    assert names and all(re.fullmatch(r"sites\+0x[0-9a-f]+", name) for name in names)
