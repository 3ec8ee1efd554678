"""The reports on types, from real runs of programs whose hot fields are known."""

import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, compile_program, record, tool


@pytest.fixture(scope="module")
def structs(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("layout") / "structs", "layout/structs.c")


@pytest.fixture(scope="module")
def awkward(structs):
    return record("--source", "timer", "-F", 4000, "--", structs, "awkward",
                  output=structs.with_name("awkward.db"))


def layout_findings(capture):
    return [row for row in capture.report()["findings"] if row["kind"] == "layout"]


def test_fields_and_code_name_what_is_hot(awkward):
    fields = awkward.report("fields")["rows"][:3]
    assert {(row["type"], row["field"], row["object"]) for row in fields} == {
        ("struct awkward", name, "awkwards") for name in ("tag", "kind", "key")}
    for row in fields:
        assert row["samples"] == awkward.count("field = ?", row["field"])
    lines = awkward.report("code", "--type", "awkward")["rows"][:3]
    source = (ROOT / "tests/workloads/layout/structs.c").read_text().splitlines()
    for row in lines:
        assert f"READ(awkwards, {row['field']})" in source[row["line"] - 1]
        assert row["objects"][0]["object"] == "awkwards"


def test_layout_draws_holes_and_lines(awkward):
    report = awkward.report("layout", "struct", "awkward")
    rows = {row["field"]: row for row in report["rows"]}
    assert (report["type"]["size"], report["type"]["cache_lines"]) == (224, 4)
    assert [(rows[name]["offset"], rows[name]["hole"], rows[name]["cache_line"])
            for name in ("tag", "kind", "flag", "key")] == [
        (0, 15, 0), (80, 2, 1), (140, 3, 2), (144, 0, 2)]
    assert rows["key"]["loads"] > 0 and rows["weights"]["samples"] == 0
    text = awkward.text("layout")
    assert "(15-byte hole)" in text and "cache line 2" in text and "saves 2" in text


def test_the_compiler_agrees_with_the_proposal(awkward):
    report = awkward.report("layout", "awkward")
    assert (report["type"]["hot_lines"], report["type"]["lines_saved"]) == (3, 2)
    source = (ROOT / "tests/workloads/layout/structs.c").read_text()
    declarations = source.split("struct awkward {\n")[1].split("};")[0].splitlines()
    members, checks = [], []
    for row in report["proposal"]:
        name = row["member"].split(",")[0].split("|")[0]
        members += [line for line in declarations if f" {name}" in line]
        if ":" not in members[-1]:
            checks.append(f"offsetof(struct proposed, {name}) == {row['offset']}")
    assert sorted(members) == sorted(declarations)
    checks.append(f"sizeof(struct proposed) == {report['type']['proposed_size']}")
    Path("check.c").write_text("\n".join([
        "#include <stddef.h>", "#include <stdint.h>", "struct pair { short low; int high; };",
        "struct proposed {", *members, "};", *(f'_Static_assert({it}, "{it}");' for it in checks)]))
    subprocess.run([tool("gcc"), "-fsyntax-only", "check.c"], check=True)
    assert [row["subject"] for row in layout_findings(awkward)] == ["struct awkward"]


def test_a_large_lukewarm_field_does_not_hide_the_better_order(structs):
    capture = record("--source", "timer", "-F", 8000, "--", structs, "diluted")
    report = capture.report("layout", "awkward")
    assert capture.count("field = 'pairs.high'") >= 3
    assert (report["type"]["hot_lines"], report["type"]["lines_saved"]) == (3, 2)


def test_large_unused_blocks_are_listed_with_their_stack(awkward):
    row = awkward.report("objects")["rows"][-1]
    assert (row["function"], row["samples"], row["size"]) == ("reserve_unused", 0, 8 << 20)
    assert "never sampled" in awkward.text("objects", "--top", "all")
    stack = awkward.report("objects", "--object", "reserve_unused")["stacks"]
    assert [frame["function"] for frame in stack[:2]] == ["reserve_unused", "main"]


@pytest.mark.parametrize("mode, words", [("compact", "hot/cold split would keep key, value"),
                                         ("padded", "should stay apart")])
def test_good_layouts_get_no_new_order(structs, mode, words):
    capture = record("--source", "timer", "--", structs, mode)
    assert capture.report("layout", mode)["proposal"] == []
    assert words in capture.text("layout", mode)
    assert not layout_findings(capture)


def test_without_debug_info_offsets_are_shown_with_the_way_to_names():
    program = compile_program("bare", "layout/structs.c", flags=["-O2"])
    capture = record("--source", "timer", "--", program, "awkward")
    offsets = capture.report("fields")["offsets"][:3]
    assert {(row["offset"], row["stride"]) for row in offsets} == {(0, 224), (80, 224), (144, 224)}
    assert "mod 224" in capture.text() and "-g" in capture.text()


def test_the_example_has_the_finding_that_the_docs_show():
    capture = record("--source", "timer", "-F", 4000, "--", BUILD / "examples/hash_table", 3000000)
    top = capture.report()["rows"][0]
    assert (top["object"].split()[0], top["type"]) == ("table_build", "struct session")
    assert [row["subject"] for row in layout_findings(capture)] == ["struct session"]
