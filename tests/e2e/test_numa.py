"""Page nodes, first touch and `report numa`: on this machine, and on the three-node guest."""

import contextlib
import csv
import io
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

import guest
from browser import launched
from guest import RECORD
from harness import BUILD, ROOT, Capture, compile_program, record, run, shared, workload

CONTRACT = {"object", "local", "remote", "unknown", "first_touch_node", "first_touch_function",
            "advice"}
PATTERNS = f"-- {workload('numa_patterns')}"
USERS = ["root", "unprivileged"]
PLACED = "addr_quality IN ('exact', 'derived')"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    folder.chmod(0o755)
    compile_program(folder / "example", ROOT / "contrib" / "examples" / "numa_first_touch.c",
                    "numa/outlast_recorder.c", flags=["-O2", "-g", "-Wl,--wrap=free"])
    jobs = {
        "balancing": guest.Job(f"{RECORD} -- /out/example", balancing=True),
        "faults": guest.Job(f"loadstone record --source faults {PATTERNS} quick"),
        "stack": guest.Job(f"{RECORD} -F 2000 {PATTERNS} stack"),
        "stall": guest.Job(f"{RECORD} {PATTERNS} stall", False),
        "untouched": guest.Job(f"{RECORD} --no-first-touch -- /out/example"),
    }
    for user in USERS:
        root = user == "root"
        jobs[user] = guest.Job(f"{RECORD} -F 2000 {PATTERNS}", root)
        jobs[f"{user}_example"] = guest.Job(
            f"{RECORD} -o serial.db -- /out/example && "
            f"{RECORD} -o parallel.db -- /out/example parallel", root)
        if (BUILD / "tests" / "page_nodes_test").exists():
            jobs[f"{user}_unit"] = guest.Job(f"{BUILD}/tests/page_nodes_test", root)
    return guest.boot(folder, jobs)


def rows_by_object(capture, *options):
    """The first row of each name. Heap sites go by their function."""
    rows = capture.report("numa", *options)["rows"]
    return {row["object"].split(" (")[0]: row for row in reversed(rows)}


def numa_findings(capture):
    return [found for found in capture.report()["findings"] if found["view"] == "numa"]


def findings_off_the_stack(capture):
    """A process may begin on either node, and under emulation its start can be 2% of the run."""
    return [found for found in numa_findings(capture) if not found["subject"].startswith("[stack")]


@pytest.mark.parametrize("user", USERS)
def test_lookups_on_three_nodes(results, user):
    if f"{user}_unit" not in results:
        pytest.skip("the unit tests were not built")
    done = results[f"{user}_unit"]
    assert done.status == 0 and "SKIPPED" not in done.stdout + done.stderr, done


@pytest.mark.parametrize("user", USERS)
def test_samples_have_their_pages_node(results, user):
    capture = results[user].capture()
    expected = """CASE object WHEN 'far_away' THEN 2
                              WHEN 'parallel' THEN object_offset >= 524288
                              WHEN 'swapped' THEN object_offset < 524288 ELSE 0 END"""
    known = f"{PLACED} AND object IN ('far_away', 'parallel', 'swapped', 'serial', 'wanderers')"
    assert capture.count(known) > 300
    assert capture.share(f"mem_node = {expected}", known) >= 0.99
    assert capture.count(f"{known} AND mem_node <> {expected}") == 0
    assert capture.count("cpu_node IS NOT cpu") == 0


@pytest.mark.parametrize("user", USERS)
def test_migration_is_followed(results, user):
    nodes = [node for node, in results[user].capture().rows(
        "SELECT mem_node FROM samples WHERE object = 'migrated' AND mem_node IS NOT NULL"
        " ORDER BY time_ns")]
    assert nodes == sorted(nodes) and nodes.count(0) > 20 and nodes.count(1) > 20


def test_a_stalled_recorder_does_not_date_a_migration_back(results):
    capture = results["stall"].capture()
    migrated = f"{PLACED} AND object = 'migrated'"
    before = f"{migrated} AND function = 'read_all'"
    assert capture.count(before) > 20 and capture.count(f"{before} AND mem_node = 1") == 0
    assert capture.share("mem_node IS 1", f"{migrated} AND function = 'update_all'") > 0.9


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("name, diagnosis, advice", [
    ("serial", "serial initialisation", "Initialise it in parallel, at initialise (numa_patt"),
    ("striped", "serial initialisation", "in parallel"),
    ("main", "serial initialisation", "in parallel"),
    ("parallel", "nothing to fix", "Nothing to fix"),
    ("swapped", "misplaced parts", "the very part"),
    ("handed_over", "used from another node", "Bind it to node 1"),
    ("share_with_a_child", "used from another node", "at initialise"),
    ("lookup", "shared, read-mostly", "Replicate it"),
    ("contended", "shared by all", "Interleave it over nodes 0,1"),
    ("interleaved", "nothing to fix", "Nothing to fix"),
    ("far_away", "on a node without CPUs", "Bind it to node 0"),
    ("wanderers", "threads move", "Pin each thread"),
])
def test_diagnosis(results, user, name, diagnosis, advice):
    row = rows_by_object(results[user].capture())[name]
    assert row["diagnosis"] == diagnosis, row
    assert advice in row["advice"]


@pytest.mark.parametrize("user", USERS)
def test_the_initialiser_is_named_beside_the_users(results, user):
    capture = results[user].capture()
    rows = rows_by_object(capture)
    row = rows["handed_over"]
    assert CONTRACT <= row.keys()
    assert (row["first_touch_node"], row["first_touch_function"]) == (0, "initialise")
    assert row["remote"] > 4 * row["local"] and "the main thread" in row["evidence"]
    assert rows["cleared"]["first_touch_function"] == "clear"  # not memset
    assert rows["parallel"]["first_touch_threads"] == 2
    assert capture.value("SELECT count(*) FROM first_touches WHERE object = 'serial'") == 256

    worker = capture.value("SELECT tid FROM threads WHERE comm = 'worker1'")
    filtered = rows_by_object(capture, "--tid", worker)
    assert filtered["serial"]["first_touch_function"] == "initialise"


def test_matrices_add_up_to_the_samples(results):
    capture = results["root"].capture()
    report = capture.report("numa")
    assert [(node["node"], node["cpus"], node["distances"]["2"]) for node in report["nodes"]] == [
        (0, "0", 32), (1, "1", 43), (2, None, 10)]
    ranked = "object != '[loadstone''s heap tracker]'"
    for key, among in [("matrix", "1"), ("thread_matrix", "1"), ("object_matrix", ranked)]:
        lines = report[key]
        assert sum(sum(line["memory"].values()) + line["unknown"] for line in lines) == \
            capture.count(among)
    assert report["matrix"][0]["memory"]["2"] == capture.count("cpu_node = 0 AND mem_node = 2")
    assert sum(row["remote"] for row in report["rows"]) == capture.count(
        f"cpu_node <> mem_node AND {ranked}")
    assert report["moved_threads"][0]["comm"] == "wanderer"
    assert report["moved_threads"][0]["nodes"][-2:] in ([0, 1], [1, 0])
    assert "Initialise it in parallel" in capture.text("numa")


@pytest.mark.parametrize("user", USERS)
def test_parallel_initialisation_removes_the_finding(results, user):
    done = results[f"{user}_example"]
    found, = findings_off_the_stack(done.capture("serial.db"))
    assert re.fullmatch(f"loadstone try --fix interleave --object '(grid|#{found['object_id']})' "
                        "-- /out/example", found["try"])
    assert found["subject"].startswith("main (numa_first_touch.c:")
    assert "in parallel, at fill (numa_first_touch.c:" in found["advice"]
    assert not findings_off_the_stack(done.capture("parallel.db"))
    assert rows_by_object(done.capture("parallel.db"))["main"]["diagnosis"] == "nothing to fix"


def test_the_page_has_the_matrix_and_the_diagnosis(results):
    capture = results["root_example"].capture("serial.db")
    report = capture.report("numa")
    grid, = (row for row in report["rows"] if row["diagnosis"] == "serial initialisation")
    run("html", "-i", capture.path, "-o", "page.html")
    with launched() as browser:
        browser.open(Path("page.html"), f"#objects?object=%23{grid['object_id']}", width=390)
        own = [line for line in report["object_matrix"] if line["object_id"] == grid["object_id"]]
        for where, lines in (("#numa", report["matrix"]), (".object", own)):
            shown = browser.each(f"{where} .matrix tr", "[...it.cells].map(it => it.textContent)")
            cells = {(row[0], title): text for row in shown[1:]
                     for title, text in zip(shown[0], row) if "memory" in title and text != "·"}
            assert cells == {(f"CPUs of {line['cpu_node']}", f"memory of {node}"): f"{samples:,}"
                             for line in lines for node, samples in line["memory"].items()}
            framed = browser.each(f"{where} .local", "[it.parentNode.rowIndex, it.cellIndex]")
            assert framed == [[1, 1], [2, 2]]
            text, = browser.each(where)
            assert "serial initialisation" in text and grid["advice"].replace("`", "") in text
            assert any("--fix interleave" in it for it in browser.each(f"{where} pre"))
        assert browser.problems() == []


def test_a_stack_gets_advice_that_fits_a_stack(results):
    found, = numa_findings(results["stack"].capture())
    assert found["subject"].startswith("[stack")
    assert "start that thread on node 1" in found["advice"]


@pytest.mark.parametrize("kind", ["stack", "tls"])
def test_no_diagnosis_gives_a_threads_own_memory_advice_for_the_heap(results, kind):
    """Every pattern, as if its array were on a stack or thread-local."""
    shutil.copy(results["root"].capture().path, "own.db")
    with contextlib.closing(sqlite3.connect("own.db")) as db, db:
        db.execute("UPDATE object_rows SET kind = ?", (kind,))
    rows = Capture("own.db").report("numa")["rows"]
    assert len({row["diagnosis"] for row in rows} - {"nothing to fix", "cannot tell"}) == 7
    for row in rows:
        assert not re.search(r"alloc|\bmbind|nterleave|Replicate|nitialise|MADV", row["advice"])
        assert row["fix"] is None


def test_advice_names_the_fix_to_try_and_the_policy_in_force(results):
    rows = rows_by_object(results["root"].capture())
    fixes = {"handed_over": "bind=1", "far_away": "bind=0", "serial": "interleave",
             "swapped": "interleave", "lookup": "interleave", "contended": "interleave",
             "wanderers": None, "parallel": None}
    assert {name: rows[name]["fix"] for name in fixes} == fixes
    assert "its memory policy, bind:2, put it elsewhere" in rows["far_away"]["evidence"]


def test_balancing_faults_are_not_first_touches(results):
    capture = results["balancing"].capture()
    row = rows_by_object(capture)["main"]
    assert (row["first_touch_function"], row["first_touch_threads"]) == ("fill", 1)
    # While pages move, a sample's node is rightly unknown, and for longer if the recorder lags.
    moving = "node_gap IS 'page was being migrated'"
    settled = f"{PLACED} AND object_kind = 'heap' AND NOT {moving}"
    assert capture.count(settled) > 50 and capture.share("mem_node IS NOT NULL", settled) > 0.95
    balancing, = capture.report("numa")["balancing"]
    assert balancing["machine_moved_pages"] or not capture.count(moving)


def test_faults_are_their_own_first_touches(results):
    rows = rows_by_object(results["faults"].capture())
    keys = ("local", "remote", "unknown", "first_touch_function", "diagnosis")
    assert [rows["serial"][key] for key in keys] == [256, 0, 0, "initialise", "cannot tell"]
    assert rows["interleaved"]["diagnosis"] == "cannot tell"
    assert (rows["far_away"]["remote"], rows["far_away"]["first_touch_node"]) == (256, 0)


def test_without_first_touches(results):
    capture = results["untouched"].capture()
    row = rows_by_object(capture)["main"]
    assert (row["diagnosis"], row["first_touch_node"]) == ("serial initialisation", None)
    assert "record with --first-touch" in capture.text("numa")


def test_merged_captures_keep_their_topologies(results):
    here = record("--source", "faults", "--", "true")
    example = results["root_example"]
    run("merge", "-o", "all.db", example.capture("parallel.db").path, here.path,
        example.capture("serial.db").path)
    report = Capture("all.db").report("numa")
    assert [node["node"] for node in report["nodes"] if node["capture_id"] == 3] == [0, 1, 2]
    assert {line["capture_id"] for line in report["matrix"]} == {1, 2, 3}
    faulty, = (row for row in report["rows"] if row["diagnosis"] == "serial initialisation")
    assert (faulty["capture_id"], faulty["first_touch_function"]) == (3, "fill")


def test_a_short_lived_process_on_this_machine():
    capture = record("--source", "faults", "--", "true")
    report = capture.report("numa")
    assert capture.count("addr IS NOT NULL AND mem_node IS NULL AND node_gap IS NULL") == 0
    if len(report["nodes"]) == 1 and not capture.count("node_gap = 'move_pages refused'"):
        assert capture.share("mem_node = cpu_node") > 0.8
        assert {row["advice"] for row in report["rows"]} == {"Nothing to fix."}
    text = run("report", "numa", "-i", capture.path, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == len(report["rows"]) and CONTRACT <= rows[0].keys()


def test_imports_use_the_recording_machines_nodes():
    for path in sorted(shared("captures/memory").iterdir()):
        run("import", path, "-o", "import.db")
        capture = Capture("import.db")
        lines = capture.report("numa")["matrix"]
        assert sum(sum(line["memory"].values()) for line in lines) == capture.count(
            "mem_node IS NOT NULL"), path
