"""Captures that released versions wrote (tests/released) keep working, without their binaries."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import LOADSTONE, ROOT, Capture, compile_program, record, run, started, unprivileged
from made_up import edit, loads_and_stores
from names_checks import assert_facts_match_samples

RELEASED = [1]
WHOLE = ["timer.db", "faults.db", "watch.db", "pebs.db", "merged.db"]
RELEASED_VIEWS = ["samples", "first_touches", "captures", "threads"]
NEWER_VIEWS = ["objects", "fields", "stacks", "allocation_stacks", "nodes", "account", "caches"]
REPORTS = [path.stem for path in (ROOT / "analyzer/present/views").glob("*.c")]
TRAITS = ("SELECT source, measures_time, counts_accesses, counts_faults,"
          " counts_exactly, sees_writes, watches_range, needs_recovery FROM events ORDER BY name")


def unpack(version, folder):
    with tarfile.open(ROOT / f"tests/released/format-{version}.tar.xz") as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())


@pytest.fixture(autouse=True, params=RELEASED, ids="format {}".format)
def released(request, folder):
    unpack(request.param, folder)
    assert Capture("timer.db").value("PRAGMA user_version") == request.param


@pytest.fixture(scope="module", autouse=True)
def blocked_upgrade(tmp_path_factory):
    """An upgrade of a capture that is being read. It waits while the other tests run."""
    folder = tmp_path_factory.mktemp("blocked")
    unpack(RELEASED[0], folder)
    path, before = folder / "faults.db", contents(folder)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM samples").fetchall()
        with started(LOADSTONE, "analyze", "-i", path, stderr=subprocess.PIPE) as upgrade:
            yield upgrade, folder, before


def ask(path, query, **options):
    done = run("sql", "-i", path, "--format", "json", query, **options)
    return [tuple(row.values()) for row in json.loads(done.stdout)["rows"]]


def released_queries(path):
    """For each view that the file holds, a query for its columns that gives numbers as they are."""
    queries = []
    for view in RELEASED_VIEWS:
        columns = [row[1] for row in Capture(path).rows(f"PRAGMA table_info({view})")]
        listed = ", ".join(f"{column} AS c{n}" for n, column in enumerate(columns))
        queries.append(f"SELECT {listed} FROM {view} ORDER BY 1")
    return queries


def contents(folder=Path()):
    return {path: path.read_bytes() for path in folder.rglob("*.db*") if "-shm" not in path.name}


def schema(path):
    return sorted(Capture(path).rows("SELECT type, name, sql FROM sqlite_schema WHERE sql NOTNULL"))


def everything_said(path):
    commands = [["report", view, "--format", "json", "--top", "all"] for view in REPORTS]
    commands += [["report", "--time", "0,30ms"], ["export", "--format", "csv"],
                 ["export", "--format", "folded"], ["html", "-o", "/dev/stdout"]]
    commands += [["sql", f"SELECT * FROM {view}"] for view in NEWER_VIEWS]
    # The page gets a random nonce each time.
    return [re.sub(r'nonce(-|=")\w+', "", run(*command, "-i", path).stdout) for command in commands]


@pytest.mark.parametrize("name", WHOLE)
def test_every_row_of_the_released_views_is_unchanged(name):
    queries = released_queries(name)
    original = [Capture(name).rows(query) for query in queries]
    assert len(original[0]) >= 50
    assert [ask(name, query) for query in queries] == original

    assert "upgraded" in run("analyze", "-i", name).stderr
    assert [Capture(name).rows(query) for query in queries] == original
    assert [ask(name, query) for query in queries] == original


@pytest.mark.parametrize("name", WHOLE)
def test_reading_changes_nothing_and_says_what_the_upgraded_capture_does(name):
    before = contents()
    said = everything_said(name)
    assert contents() == before
    run("analyze", "-i", name)
    # Only `analyze` reads the loops, which the old format does not have.
    for table in ("walk_fields", "walk_steps", "walks"):
        edit(Capture(name), f"DELETE FROM {table}")
    assert everything_said(name) == said


def test_an_upgraded_capture_has_the_schema_of_a_new_one():
    new = loads_and_stores(output="new.db")
    for name in [*WHOLE, "killed.db"]:
        run("analyze", "-i", name)
        upgraded = Capture(name)
        assert schema(name) == schema(new.path)
        assert upgraded.value("PRAGMA user_version") == new.value("PRAGMA user_version")
        assert upgraded.rows("PRAGMA integrity_check") == [("ok",)]
        assert upgraded.rows("PRAGMA foreign_key_check") == []
        assert_facts_match_samples(upgraded)
        assert "upgraded" not in run("analyze", "-i", name).stderr


def test_an_old_capture_reads_with_the_columns_of_a_new_one():
    new = loads_and_stores(output="new.db")
    tables = [name for kind, name, _ in schema(new.path) if kind == "table"]
    query = " UNION ALL ".join(f"SELECT '{table}', name FROM pragma_table_info('{table}')"
                               for table in tables)
    assert ask("timer.db", query) == new.rows(query)


def test_what_the_migration_works_out_is_what_a_new_recording_states():
    compile_program("call_paths", "call_paths.c", flags=("-O0", "-g"))
    timer = record("--first-touch", "--", "./call_paths", 100_000_000, output="new.db")
    assert ask("timer.db", TRAITS) == timer.rows(TRAITS)
    watch = record("--watch", "totals", "--", "./call_paths", output="new-watch.db")
    assert ask("watch.db", TRAITS) == watch.rows(TRAITS)
    assert ask("pebs.db", TRAITS) == loads_and_stores(output="new-pebs.db").rows(TRAITS)

    # Only `analyze` can find the variable that holds a heap block.
    query = "SELECT object, variable FROM objects WHERE blocks ISNULL"
    old, new = dict(ask("timer.db", query)), dict(timer.rows(query))
    both = old.keys() & new.keys()
    assert {"totals", "call_paths (.dynamic)", "[anon]"} <= both
    assert {name: old[name] for name in both} == {name: new[name] for name in both}
    assert [old[name] for name in ("totals", "own_total", "local")] == [
        "totals", "own_total", "local"]


def test_old_captures_answer_the_newer_views():
    assert ask("faults.db", "SELECT c.function, count(*) FROM samples s JOIN stacks c"
               " USING (sample_id) WHERE s.function = 'mark' AND depth = 2 GROUP BY 1") == [
        ("import", 30), ("repair", 10)]
    assert ask("merged.db", "SELECT node, cpus FROM nodes WHERE capture_id = 2") == [
        (0, "0-3"), (1, "4-7")]


@pytest.mark.parametrize("name", ["timer.db", "killed.db"])
def test_a_read_only_folder(name):
    samples = ask(name, "SELECT count(*) FROM samples")
    assert samples[0][0] >= 50
    os.mkdir("shelf")
    for path in Path().glob(f"{name}*"):
        if "-shm" not in path.name:
            Path(shutil.move(path, "shelf")).chmod(0o444)
    os.chmod("shelf", 0o555)
    before, as_user = contents(), unprivileged()
    try:
        assert ask(f"shelf/{name}", "SELECT count(*) FROM samples", **as_user) == samples
        for command in (["report"], ["html", "-o", "page.html"], ["export", "--format", "csv"]):
            run(*command, "-i", f"shelf/{name}", **as_user)
        assert "work on a copy" in run("analyze", "-i", f"shelf/{name}", status=1, **as_user).stderr
        assert contents() == before
    finally:
        os.chmod("shelf", 0o755)


def test_diff_and_merge_with_a_new_capture():
    compile_program("call_paths", "call_paths.c", flags=("-O0", "-g"))
    new = record("--source", "faults", "--", "./call_paths", output="new.db")
    before = contents()
    for pair in (["faults.db", "new.db"], ["new.db", "faults.db"]):
        rows = json.loads(run("diff", *pair, "--format", "json").stdout)["rows"]
        row, = (row for row in rows if row["object"].startswith("new_entries"))
        assert (row["samples_before"], row["samples_after"]) == (40, 40)

    inputs = ["faults.db", "new.db", "killed.db", "pebs.db"]
    run("merge", "-o", "all.out", *inputs)
    assert contents() == before
    merged = Capture("all.out")
    assert schema(merged.path) == schema(new.path)
    query = "SELECT time_ns, addr + 0, object, field, function FROM samples"
    for number, name in enumerate(inputs, 1):
        assert sorted(merged.rows(f"{query} WHERE capture_id = {number}"), key=repr) == sorted(
            ask(name, query), key=repr)


def test_recording_over_an_old_capture_keeps_it_as_it_was():
    old = Path("faults.db").read_bytes()
    record("--", "true", output="faults.db")
    assert Path("faults.db.old").read_bytes() == old


def test_an_upgrade_keeps_the_users_own_tables_or_does_not_happen():
    edit(Capture("faults.db"), "CREATE TABLE remarks AS SELECT 'mine' AS text")
    run("analyze", "-i", "faults.db")
    assert Capture("faults.db").rows("SELECT text FROM remarks") == [("mine",)]

    edit(Capture("timer.db"), "CREATE TABLE stacks AS SELECT 'mine' AS text")
    before = contents()
    assert "stacks already exists" in run("analyze", "-i", "timer.db", status=1).stderr
    assert contents() == before


def test_an_upgrade_that_waits_in_vain_for_a_reader_changes_nothing(blocked_upgrade):
    upgrade, folder, before = blocked_upgrade
    assert "in use" in upgrade.stderr.read() and upgrade.wait() == 1
    assert contents(folder) == before


def test_the_time_that_a_released_capture_did_not_split_is_unknown():
    capture = Capture("timer.db")
    rows = {row["part"]: row for row in capture.report()["account"]}
    data_ns = capture.value("SELECT sum(period) FROM samples WHERE op NOTNULL")
    assert rows["data"]["cpu_ns"] == data_ns
    assert rows["unknown"]["cpu_ns"] == capture.value("SELECT cpu_ns FROM captures") - data_ns
    assert [rows[part]["cpu_ns"] for part in ["compute", "spin", "kernel"]] == [None] * 3
    assert ask("timer.db", "SELECT kernel_cpu_ns FROM captures") == [(None,)]
    parts = json.loads(run("diff", "timer.db", "timer.db", "--format", "json").stdout)["account"]
    assert [row["verdict"] for row in parts] == ["noise", "unknown", "unknown", "unknown", "noise"]
