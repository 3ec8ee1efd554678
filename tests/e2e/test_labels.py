"""What reports call an object, and how --object and `diff` find it again."""

import json
import re
import shlex

import pytest

from harness import run, view_names
from made_up import A, FILES, LOAD_L1, LOADS, STORE_L1, STORES, capture_of, edit
from test_render import on_terminal

SITE = dict(kind="heap", name="setup (a.c:7)", function="setup", file="/src/a.c", line=7)
HEAP = dict(kind="heap", name="[heap]")
LABELLED = {
    "weights": dict(SITE, variable="weights", stacks=3),
    "SD.grid": dict(SITE, variable="SD.grid"),
    "buf (a.c:8)": dict(SITE, name="setup (a.c:8)", line=8, variable="buf"),
    "buf (b.c:2)": dict(kind="global", name="buf", variable="buf", file="/src/b.c", line=2),
    "[heap] struct entry": dict(HEAP, type="struct entry", processes=12),
    "db->table[]": dict(HEAP, variable="db->table[]"),
    "[heap] (rest)": HEAP,
    "grow (a.c:9) 8 MiB blocks": dict(SITE, name="grow (a.c:9)", distinction="8 MiB blocks"),
    "grow (a.c:9) 1 MiB blocks": dict(SITE, name="grow (a.c:9)", distinction="1 MiB blocks"),
    "load (a.c:3)": dict(SITE, name="load (a.c:3)", source_text="\tpush(malloc(n));\x1b[2J"),
}


def described(objects, counts=None, output="test.db", samples=None):
    """A capture of these objects, which by default get fewer samples one after another."""
    counts = counts or [30 - n for n in range(len(objects))]
    capture = capture_of([LOADS, STORES], samples or [
        (LOADS, n / 1000, A * (1 + index), dict(data_src=LOAD_L1, weight=30))
        for index, count in enumerate(counts) for n in range(count)], output=output)
    for path, columns in zip(FILES, objects):
        columns = dict(module=None, identity=f"{output}{path}") | columns
        if "type" in columns:
            edit(capture, "INSERT INTO types (identity, name) VALUES (?1, ?1)", columns.pop("type"))
            columns["type_id"] = capture.value("SELECT max(id) FROM types")
        edit(capture, f"UPDATE object_rows SET {' = ?, '.join(columns)} = ? WHERE name = ?",
             *columns.values(), path)
    return capture


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("labels"))
        return described(LABELLED.values())


def chosen(capture, name):
    return [row["object_label"] for row in capture.report("--object", name)["rows"]]


def test_rows_that_would_look_alike_say_what_differs(capture):
    rows = capture.report()["rows"]
    assert [(row["object_label"], row["object"], row["variable"]) for row in rows] == [
        (label, it["name"], it.get("variable")) for label, it in LABELLED.items()]
    assert [row["processes"] for row in rows if row["processes"]] == [12]
    for label in LABELLED:
        assert chosen(capture, label) == [label]
    folded = run("export", "-i", capture.path, "--format", "folded").stdout
    assert set(re.findall(r";\[\w+\] (.*) \d+", folded)) == set(LABELLED)


def test_the_id_is_the_last_resort():
    twins = described([dict(SITE, variable="p"), dict(SITE, variable="p")])
    for row in twins.report()["rows"]:
        assert chosen(twins, row["object_label"]) == [f"p #{row['object_id']}"]


@pytest.mark.parametrize("name, labels", [
    ("buf", ["buf (a.c:8)", "buf (b.c:2)"]), ("grid", ["SD.grid"]), ("table", ["db->table[]"]),
    ("setup (a.c:7)", ["weights", "SD.grid"]), ("entry", ["[heap] struct entry"]),
    ("[heap]", ["[heap] struct entry", "db->table[]", "[heap] (rest)"])])
def test_an_object_is_chosen_by_its_variable_or_its_site(capture, name, labels):
    assert chosen(capture, name) == labels


def test_the_summary_leads_with_the_variable(capture):
    screen = on_terminal(capture, "--top", "all", NO_COLOR="1")
    assert re.search(r" weights .*a\.c:7", screen)
    assert re.search(r" weights +setup \(a\.c:7\)", capture.text())
    assert re.search(r"\[heap\] struct entry +12 ", capture.text())
    assert re.search(r' "push\(malloc\(n\).*" .*a\.c:3', screen)
    assert re.search(r" 8 MiB blocks .*a\.c:9", screen)
    assert max(map(len, screen.splitlines())) <= 80
    assert "through 3 stacks" in capture.text("objects", "--object", "weights")


def test_every_row_with_an_object_has_its_variable(capture):
    def rows_in(value):
        children = value.values() if type(value) is dict else value if type(value) is list else []
        return [value] * (type(value) is dict and "object" in value) + [
            row for child in children for row in rows_in(child)]

    for view in view_names():
        for row in rows_in(capture.report(view, "--object", "weights")):
            assert (row["object"], row["variable"]) == (SITE["name"], "weights"), view


def test_a_finding_is_about_the_variable():
    capture = described([dict(SITE, variable="counters")], samples=[
        (STORES, n / 10000, A + n % 2 * 8, dict(data_src=STORE_L1, tid=7 + n % 2, cpu=n % 2))
        for n in range(400)])
    [finding] = capture.report()["findings"]
    assert (finding["subject"], finding["label"]) == (SITE["name"], "counters")
    assert "counters+0x8 is written" in finding["evidence"]
    [line] = capture.report("sharing", "--cpu", 1)["rows"]
    assert (line["object"], line["variable"], line["threads"]) == (SITE["name"], "counters", 2)
    assert capture.report("sharing", "--cpu", 2)["rows"] == []


@pytest.mark.parametrize("variable", ["locks[]", "it's $HOME"])
def test_a_command_in_a_finding_chooses_its_object(variable):
    capture = described([dict(SITE, variable=variable), dict(SITE, variable=f"other_{variable}")],
                        [200, 2])
    edit(capture, "UPDATE accesses SET part = 'spin'")
    [finding] = capture.report()["findings"]
    assert (finding["kind"], finding["label"]) == ("lock", variable)
    rows = capture.report(*shlex.split(finding["view"]))["rows"]
    assert {(row["variable"], row["samples"]) for row in rows} == {(variable, 200)}


def paired(before, after):
    """Each side maps its objects' samples to their descriptions."""
    for output, side in (("before.db", before), ("after.db", after)):
        described(side.values(), list(side), output)
    rows = json.loads(run("diff", "before.db", "after.db", "--format", "json").stdout)["rows"]
    assert len({row["object_label"] for row in rows}) == len(rows)
    return {row["object_label"]: (row["samples_before"], row["samples_after"]) for row in rows}


def test_the_variables_of_one_site_are_not_confused():
    moved = dict(SITE, name="setup (a.c:9)", line=9)
    assert paired({1: dict(SITE, variable="x"), 2: dict(SITE, variable="y"),
                   3: dict(SITE, variable="old")},
                  {4: dict(moved, variable="new"), 5: dict(moved, variable="y"),
                   6: dict(moved, variable="x")}) == {
        "x": (1, 6), "y": (2, 5), "old": (3, 0), "new": (0, 4)}


def test_a_variable_may_move_be_renamed_or_be_unknown():
    def site(function, **more):
        return dict(SITE, name=f"{function} (a.c:7)", function=function, **more)

    assert paired({1: site("f", variable="x", type="int"), 2: site("g", variable="y"),
                   3: site("h")},
                  {4: site("e", variable="x", type="int"), 5: site("g", variable="why"),
                   6: site("h", variable="z")}) == {"x": (1, 4), "why": (2, 5), "z": (3, 6)}


def test_parts_pair_up_by_type_and_distinction():
    small, large = (dict(SITE, distinction=f"{size} MiB blocks") for size in (1, 8))
    node, edge = (dict(HEAP, type=name) for name in ("node", "edge"))
    assert paired({1: node, 2: edge, 3: HEAP, 4: small, 5: large},
                  {6: large, 7: small, 8: HEAP, 9: dict(edge, variable="g.edges"), 10: node}) == {
        "[heap] node": (1, 10), "g.edges": (2, 9), "[heap] (rest)": (3, 8),
        "setup (a.c:7) 1 MiB blocks": (4, 7), "setup (a.c:7) 8 MiB blocks": (5, 6)}


def test_memory_that_runs_reach_by_different_names_is_one_row():
    assert paired({5: dict(HEAP, type="node", variable="g.nodes")},
                  {6: dict(HEAP, type="node", variable="nodes")}) == {"[heap] node": (5, 6)}
