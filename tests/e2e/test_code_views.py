"""`report annotate`, `report callers`, --function, and the author's own code in reports."""

import csv
import io
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import ROOT, compile_program, record, run, view_names
from made_up import edit
from test_render import on_terminal

WORKLOADS = ROOT / "tests" / "workloads"
OWN_CODE = WORKLOADS / "reports" / "own_code.cpp"
CALL_PATHS = (WORKLOADS / "call_paths.c").read_text()
FRAMES = ["-O0", "-g", "-fno-omit-frame-pointer"]


def line_of(words, text=None):
    text = text or OWN_CODE.read_text()
    return text[:text.index(words)].count("\n") + 1


def faults(program, *arguments, options=()):
    return record("--source", "faults", *options, "--", program, *arguments,
                  output=f"{program}.db")


@pytest.fixture(scope="module")
def optimised(tmp_path_factory):
    program = tmp_path_factory.mktemp("optimised") / "own_code"
    return faults(compile_program(program, OWN_CODE, compiler="g++"), 19)


@pytest.fixture(scope="module")
def with_stacks(tmp_path_factory):
    program = tmp_path_factory.mktemp("stacks") / "own_code"
    return faults(compile_program(program, OWN_CODE, compiler="g++", flags=FRAMES), 40,
                  options=["-g"])


def call_paths(text=CALL_PATHS, compiler="gcc", flags=("-O2", "-g"), options=()):
    """Built from a copy of the source, which a test may change."""
    Path("src").mkdir()
    Path("src/paths.c").write_bytes(text.encode())
    source = Path("src/paths.c").resolve()
    return faults(compile_program("paths", source, compiler=compiler, flags=flags), options=options)


def hot(rows, key="line"):
    return {row[key]: row["samples"] for row in rows if row["samples"]}


def test_reports_lead_with_the_line_that_calls_the_library(optimised):
    rows = optimised.report("code", "--object", "pages")["rows"]
    assert {row["own_line"] for row in rows[:2]} == {line_of("added"), line_of("stored")}
    for row in rows[:2]:
        assert (row["own_function"], row["samples"]) == ("store::count<int>", 40)
        assert row["function"].startswith("std::") and row["file"].endswith("atomic_base.h")
    assert re.search(rf"store::count<int> +own_code.cpp:{line_of('added')} ",
                     optimised.text("code"))
    field = optimised.report("fields", "--object", "pages")["rows"][0]
    assert field["own_function"] == "store::count<int>" and field["function"].startswith("std::")
    for view in ("code", "fields", "latency"):
        assert "atomic_base" not in optimised.text(view, "--function", "count")


@pytest.mark.parametrize("name, samples", [
    ("count", 100), ("store::count", 100), ("count<int>", 80), ("store::count(int, int)", 100),
    ("fetch_add", 50), ("flush", 10), ("journal::flush", 3), ("scen", 20), ("absent", 0)])
def test_a_function_is_named_as_people_type_it(optimised, name, samples):
    report = optimised.report("objects", "--function", name, "--object", "pages")
    assert report["capture"]["chosen_samples"] == samples
    assert any("No function is named like" in it for it in report["warnings"]) == (not samples)


@pytest.mark.parametrize("name, wanted", [
    ("<app::Grid as core::ops::Index<usize>>::index", "Grid::index"),
    ("app::(anonymous namespace)::run[abi:cxx11]", "app::run"),
    ("Matrix<int>::operator<< <long>", "operator<<"),
    ("Fn<void (*)(int)>::operator()", "Fn::operator()"),
    ("solve._omp_fn.0", "solve"), ("app::total::<u64>", "total")])
def test_only_the_closest_kind_of_match_counts(optimised, name, wanted):
    copy = type(optimised)(shutil.copy(optimised.path, "copy.db"))
    for old, new in (("journal::flush", name), ("store::flush", f"{wanted}_all")):
        edit(copy, "UPDATE instruction_names SET function = ? WHERE function = ?", new, old)
    assert copy.report("--function", wanted, "--object", "pages")["rows"][0]["samples"] == 3


def test_the_filter_on_functions_reaches_every_view(optimised):
    for view in view_names():
        report = optimised.report(view, "--function", "journal::flush")
        assert report["capture"]["chosen_samples"] == 3
        assert max(row["samples"] for row in report["rows"] or [{"samples": 3}]) == 3, view
    assert len(run("export", "-i", optimised.path, "--format", "csv", "--function",
                   "journal::flush").stdout.splitlines()) == 1 + 3


def test_annotate_counts_inlined_code_on_the_line_that_calls_it(optimised):
    rows = optimised.report("annotate", "count")["rows"]
    assert hot(rows) == {line_of("added"): 50, line_of("stored"): 50}
    assert [row["line"] for row in rows] == list(
        range(line_of("void count"), line_of("void flush") - 1))
    assert all(row["source"] == OWN_CODE.read_text().split("\n")[row["line"] - 1] for row in rows)
    for row in rows:
        assert row["share"] == pytest.approx(row["samples"] / optimised.count())
        assert not row["samples"] or (row["variable"], row["field"][:4]) == ("pages", "hits")
    assert optimised.report("annotate", "--object", "pages")["rows"][0]["function"] == (
        "store::count<int>")
    assert sum(row["share"] for row in optimised.report("annotate", "--function", "count")["rows"]
               ) == pytest.approx(1)
    assert len(optimised.report("annotate", "count", "--top", 2)["rows"]) == 2


def test_assembly_comes_on_request(optimised):
    assert "instructions" not in optimised.report("annotate", "count<int>")
    code = optimised.report("annotate", "count<int>", "--asm")["instructions"]
    busy = [row for row in code if row["samples"]]
    assert [(row["instruction"].split()[0], row["line"], row["samples"]) for row in busy] == [
        ("lock", line_of("added"), 40), ("mov", line_of("stored"), 40)]
    assert "ret" in [row["instruction"] for row in code]
    table = csv.DictReader(io.StringIO(
        optimised.text("annotate", "count<int>", "--asm", "--format", "csv")))
    assert [row["address"] for row in table] == [row["address"] for row in code]
    assert "are for `report annotate`" in run("report", "code", "--asm", status=2).stderr


def test_an_unknown_or_ambiguous_name_is_explained(optimised):
    done = run("report", "annotate", "absent", "-i", optimised.path, status=1)
    assert "no sampled function named like 'absent'" in done.stderr
    report = optimised.report("annotate", "flush")
    assert hot(report["rows"], "function") == {"store::flush": 7}
    assert any("2 functions" in it and "journal::flush" in it for it in report["warnings"])


def test_a_function_that_is_only_inlined_and_its_odd_source():
    statement = "entry->header.count = 1;"
    text = CALL_PATHS.replace(statement, f"{statement} /* \x1b[2J\t{'long ' * 900}*/")
    capture = call_paths(text.replace("\n", "\r\n"))
    rows = capture.report("annotate", "mark")["rows"]
    assert hot(rows) == {line_of(statement, text): 40}
    assert [row["source"][:6] for row in rows] == ["static", "{", "\tentry", "}"]
    assert hot(capture.report("annotate", "mark_range")["rows"]) == {
        line_of("mark(&entries", text): 40}
    assert not re.search("[\x1b\t\r]", capture.text("annotate", "mark"))
    screen = on_terminal(capture, "annotate", "mark", "--asm", NO_COLOR="1")
    assert max(map(len, screen.splitlines())) <= 80 and statement in screen
    assert re.search(r"\^ .* 100% · header.count", screen)


def complaint(capture, *options):
    """Why `mark` has no source, or None. Its line and its share are there in any case."""
    report = capture.report("annotate", "mark", *options)
    [row] = [row for row in report["rows"] if row["samples"]]
    assert (row["line"], row["samples"]) == (line_of("entry->header.count", CALL_PATHS), 40)
    reasons = [it for it in report["warnings"] if "--symfs" in it]
    assert bool(reasons) != bool(row["source"])
    return reasons[0] if reasons else None


def test_source_that_may_have_changed_is_not_shown():
    capture = call_paths()
    assert not complaint(capture)
    os.rename("src", "moved")
    assert "was not found" in complaint(capture)
    assert not complaint(capture, "--symfs", "moved")
    os.mkdir("src")
    os.mkfifo("src/paths.c")
    assert "not a regular file" in complaint(capture)
    os.rename("moved/paths.c", "src/paths.c")
    os.utime("src/paths.c", (2**32, 2**32))
    assert "newer than the binary" in complaint(capture)
    assert any(row["instruction"]
               for row in capture.report("annotate", "mark", "--asm")["instructions"])
    os.remove("paths")
    assert "no source or assembly" in complaint(capture)


def test_a_checksum_decides_where_there_is_one():
    capture = call_paths(compiler="clang", flags=["-O2", "-gdwarf-5"])
    os.utime("src/paths.c", (2**32, 2**32))
    assert not complaint(capture)
    Path("src/paths.c").write_text(CALL_PATHS.replace("count = 1", "count = 2"))
    os.utime("src/paths.c", (1, 1))
    assert "checksum mismatch" in complaint(capture)


def test_code_without_names_gets_its_assembly():
    capture = call_paths(flags=["-O2", "-fno-unroll-loops", "-s"])
    label = re.search(r"paths\+0x\w+", capture.text("code"))[0]
    report = capture.report("annotate", label)
    assert hot(report["instructions"], "offset") == {label.split("+")[1]: 40}
    assert len(report["instructions"]) > 5
    assert any("no line numbers" in it for it in report["warnings"])


def paths_of(rows):
    """Rebuilds the tree as a script would: each path from the root, with its samples."""
    paths = {None: ()}
    for row in rows:
        paths[row["id"]] = (*paths[row["parent_id"]], row["function"])
        assert row["depth"] == len(paths[row["id"]]) - 1
    return {paths[row["id"]][1:]: row["samples"] for row in rows}


def test_callers_divide_an_object():
    capture = call_paths(flags=FRAMES, options=["-g"])
    options = ["callers", "--object", "new_entries", "--function", "mark"]
    report = capture.report(*options)
    assert paths_of(report["rows"]).items() >= {
        (): 40, ("mark",): 40, ("mark", "mark_range", "import", "main"): 30,
        ("mark", "mark_range", "repair", "main"): 10}.items()
    assert [(row["inlined"], row["line"]) for row in report["rows"][1:3]] == [
        (True, line_of("entry->header.count", CALL_PATHS)),
        (False, line_of("mark(&entries", CALL_PATHS))]
    assert re.search(r"75\.0% .*  - import .*\n.*    main .*\n *25\.0% .*  - repair ",
                     capture.text(*options))
    assert [row["function"] for row in capture.report(*options, "--top", 4)["rows"]] == [
        None, "mark", "mark_range", "import"]
    assert not any("call graph" in it for it in report["warnings"])


def test_without_a_call_graph_the_inlined_callers_remain(optimised):
    report = optimised.report("callers", "--object", "pages", "--function", "fetch_add")
    assert {path[-1]: count for path, count in paths_of(report["rows"]).items() if path[1:]} == {
        "store::count<int>": 40, "store::count<long>": 10}
    assert any("--call-graph dwarf" in it for it in report["warnings"])


def test_recursion_makes_no_path_longer(with_stacks):
    rows = with_stacks.report("callers", "--object", "pages", "--function", "descend")["rows"]
    assert [(row["function"], row["samples"], row["recursive"]) for row in rows[1:3]] == [
        ("descend", 20, True), ("main", 20, False)]
    assert len(rows) < 8


def test_a_call_graph_puts_a_library_on_the_line_that_calls_it(with_stacks):
    """memset has no frame, so a walk of frame pointers may miss `wipe` and find main."""
    [(caller, line, count)] = with_stacks.rows(
        "SELECT own_function, own_line, count(*) FROM samples"
        " WHERE module LIKE '%libc.so%' AND object = 'pages' GROUP BY 1, 2")
    assert (line, count) == (line_of({"main": "wipe(350)", "wipe": "wiped"}[caller]), 9)
    options = ["--function", caller, "--object", "pages"]
    assert with_stacks.report(*options)["capture"]["chosen_samples"] == 9
    report = with_stacks.report("annotate", "--asm", *options)
    assert hot(report["rows"]) == {line: 9}
    [call] = hot(report["instructions"], "instruction")
    assert re.fullmatch(r"call 0x\w+ <(wipe|memset@plt)>", call)
