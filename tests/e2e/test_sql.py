"""`loadstone sql`, the ready queries, and the documentation of the views."""

import contextlib
import csv
import io
import json
import os
import re
import resource
import signal
import sqlite3
import subprocess

import pytest

from harness import ROOT, run, tool
from made_up import A, FAULTS, capture_of, edit, loads_and_stores

QUERIES = sorted((ROOT / "contrib/queries").glob("*.sql"))

# Some columns of each query's first row, on the capture that `rich` makes.
ANSWERS = {
    "allocators": {"object": "/data/a", "depth": "0", "function": "scan"},
    "cache-levels": {"level": "L1", "samples": "100", "mean_cycles": "50.5"},
    "callers": {"object": "/data/a", "function": "scan", "samples": "100"},
    "first-touchers": {"object": "/data/c", "pages": "30"},
    "hot-cachelines": {"cacheline": "0x20000000", "samples": "20"},
    "hot-fields": {"type": "struct cell", "field": "value", "loads": "100"},
    "hot-objects": {"object": "/data/a", "samples": "100", "percent": "83.3"},
    "hot-offsets": {"object": "/data/b", "object_offset": "16"},
    "hot-pages": {"page": "0x10000000", "samples": "64", "lines": "64"},
    "node-matrix": {"cpu_node": "0", "mem_node": "0", "samples": "100"},
    "placed-by": {"object": "/data/b", "samples": "20", "remote": "20"},
    "remote-objects": {"object": "/data/b", "remote": "20", "local": "0"},
    "samples-per-mib": {"object": "/data/a", "samples": "100", "size": "1048576"},
    "shared-lines": {"object": "/data/b", "threads": "2"},
    "slowest-loads": {"cycles": "500", "addr": "0x20000010"},
    "split-accesses": {"object": "/data/b", "width": "64"},
    "thread-objects": {"object": "/data/a", "samples": "100"},
    "unnamed": {"no_type": "20", "no_address": "0"},
    "unsampled-fields": {"type": "struct cell", "field": "key"},
    "working-set": {"object": "/data/a", "lines": "100", "pages": "2"},
    "writers": {"object": "/data/b", "stores": "5"},
}


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    """Given nodes, a type, writers and first touches, which no import has all of."""
    folder = tmp_path_factory.mktemp("sql")
    os.chdir(folder)
    capture = loads_and_stores(output=folder / "rich.db")
    for statement in (
            "UPDATE accesses SET cpu_node = 0, mem_node = (level = 'RAM')",
            "UPDATE events SET first_touch = 1 WHERE name LIKE '%stores%'",
            "INSERT INTO touch_links SELECT sample_id, (SELECT min(sample_id) FROM first_touches)"
            " FROM samples",
            "UPDATE accesses SET op = 'update' WHERE locked",
            "UPDATE sample_rows SET phase_id = (SELECT phase_id FROM sample_rows LIMIT 1)"
            " WHERE id = (SELECT max(id) FROM sample_rows)",
            "UPDATE instructions SET width = 64 WHERE ip = 0x402000",
            "INSERT INTO types VALUES (1, 'cell', 'struct cell', 64, 8, 'c', 1, NULL)",
            "INSERT INTO field_rows (id, type_id, name, offset, size, member, member_offset,"
            " member_size, movable) VALUES (1, 1, 'value', 8, 8, 'value', 8, 8, 1),"
            " (2, 1, 'key', 0, 8, 'key', 0, 8, 1)",
            "INSERT INTO frames SELECT 1, NULL, id FROM instructions WHERE ip = 0x401000",
            "UPDATE object_rows SET frame_id = 1 WHERE name = '/data/a'",
            "UPDATE use_names SET type_id = 1, field_id = 1"
            " WHERE instruction_id = (SELECT id FROM instructions WHERE ip = 0x401000)",
            "INSERT OR REPLACE INTO instruction_names (instruction_id, function, in_library)"
            " SELECT id, 'scan', 0 FROM instructions WHERE ip = 0x401000"):
        edit(capture, statement)
    return capture


def ask(capture, *arguments, **options):
    return run("sql", "-i", capture.path, *arguments, **options)


def as_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("path", QUERIES, ids=lambda path: path.stem)
def test_each_query_answers_alike_in_stock_sqlite_and_by_name(rich, path):
    stock = subprocess.run([tool("sqlite3"), "-readonly", "-bail", "-csv", "-header", rich.path],
                           input=path.read_text(), capture_output=True, text=True, check=True)
    ours = as_rows(ask(rich, "--format", "csv", path.stem).stdout)
    assert len(ours) == len(as_rows(stock.stdout))
    for first in (as_rows(stock.stdout)[0], ours[0]):
        assert {key: first[key] for key in ANSWERS[path.stem]} == ANSWERS[path.stem]


def test_the_docs_cover_every_view_column_and_query(rich):
    page = (ROOT / "docs/sql.md").read_text()
    views = {name for name, in rich.rows("SELECT name FROM sqlite_schema WHERE type = 'view'")}
    for view in views - {"named_rows", "spelled_rows", "source_frames", "process_rows"}:
        assert view in run("sql", "--help").stdout
        assert view in ask(rich, "SELECT * FROM nowhere", status=1).stderr
        section = page.split(f"## `{view}`")[1].split("\n## ")[0]
        columns = {row[1] for row in rich.rows(f"PRAGMA table_info({view})")}
        assert columns <= set(re.findall(r"`(\w+)`", section)), view
    for path in QUERIES:
        assert f"`{path.stem}`" in page and path.stem in run("sql", "--list").stdout


def test_addresses_are_hex_and_right_in_the_kernel():
    capture = capture_of([FAULTS], [(FAULTS, 0, 0xFFFF888012345678, {}), (FAULTS, 1, A, {})])
    query = "SELECT addr, cacheline, s.page, ip, count(addr) FROM samples s WHERE addr < 0"
    expected = ["0xffff888012345678", "0xffff888012345640", "0xffff888012345000", "0x401000", 1]
    row = json.loads(ask(capture, "--format", "json", query).stdout)["rows"][0]
    assert list(row.values()) == expected
    assert ask(capture, query).stdout.splitlines()[1].split() == list(map(str, expected))


def test_scripts_come_from_stdin_and_may_use_temporary_tables(rich):
    script = "CREATE TEMP TABLE t AS SELECT -2 AS n, NULL AS m; -- then\nSELECT *, n FROM t;\n"
    for arguments in ([], ["-"]):
        assert ask(rich, "--format", "csv", *arguments, input=script).stdout == "n,m,n:3\n-2,,-2\n"
    assert json.loads(ask(rich, "--format", "json", "SELECT 1 WHERE 0").stdout) == {"rows": []}


@pytest.mark.parametrize("comment", [
    "-- how many?\n", "--count\n", "--\n", "-- n = all\r\n", "--n=all\n-- more\n", "/* n */ ",
    "------\n", "-- old line ends\r"])
def test_a_query_may_begin_with_a_comment(rich, comment):
    query = f'{comment}SELECT count("object") AS n FROM samples'
    assert ask(rich, query, "--format", "csv").stdout == "n\n120\n"
    assert ask(rich, "--format", "csv", input=query).stdout == "n\n120\n"


def test_long_results_are_whole(rich):
    query = "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 12000) SELECT i FROM n"
    assert [int(word) for word in ask(rich, query).stdout.split() if word != "i"] == list(
        range(1, 12001))


@pytest.mark.parametrize("statement", [
    "DELETE FROM sample_rows", "UPDATE main.tasks SET comm = 'x'", "DROP TABLE facts",
    "CREATE TABLE t (x)", "PRAGMA user_version = 9", "PRAGMA journal_mode = WAL",
    "ATTACH 'new.db' AS other", "VACUUM INTO 'new.db'", "COMMIT; VACUUM INTO 'new.db'",
    "/* */ VACUUM INTO 'new.db'", "SELECT load_extension('new.db')",
])
def test_nothing_can_be_written(rich, statement):
    before = rich.path.read_bytes()
    assert ask(rich, statement, status=1).stderr.count("\n") == 1
    assert rich.path.read_bytes() == before and not os.listdir()


@pytest.mark.parametrize("query, status, words", [
    ("SELEC 1", 1, "syntax error"),
    ("SELECT * FROM sample", 1, "the views are samples"),
    ("SELECT adr FROM samples", 1, "no such column: adr"),
    ('SELECT "objekt" FROM samples', 1, "objekt"),
    ('SELECT 1 FROM samples WHERE object = "a"', 1, "text goes in 'single quotes'"),
    ('CREATE TEMP TABLE t AS SELECT "objekt" FROM samples', 1, "objekt"),
    ("-- nothing", 1, "empty"),
    ("hot-feilds", 2, "did you mean 'hot-fields'"),
])
def test_mistakes_are_explained(rich, query, status, words):
    assert words in ask(rich, "--", query, status=status).stderr


def test_a_query_pays_only_for_the_names_that_it_reads(rich):
    """By SQLite's own count of its steps, against plain joins that need no rule of ours."""
    def steps(query):
        with contextlib.closing(sqlite3.connect(rich.path)) as db:
            db.execute("SELECT * FROM samples LIMIT 0")
            counted = []
            db.set_progress_handler(lambda: counted.append(1), 1)
            db.execute(query).fetchall()
        return len(counted)

    plain = steps("SELECT o.name, f.name, n.function, count(*) FROM sample_rows s"
                  " LEFT JOIN object_rows o ON o.id = s.region_id"
                  " LEFT JOIN field_rows f ON f.id = s.access_id"
                  " LEFT JOIN instruction_names n USING (instruction_id) GROUP BY 1, 2, 3")
    grouping = steps("SELECT object, field, function, count(*) FROM samples GROUP BY 1, 2, 3")
    assert grouping < 2.5 * plain
    assert steps("SELECT count(*) FROM samples WHERE object = '/data/a'") < grouping


def test_a_sort_without_room_says_where_it_wanted_some(rich):
    def forbid_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    query = "SELECT zeroblob(1000) || a.sample_id AS x FROM samples a, samples b ORDER BY x"
    assert "set TMPDIR" in ask(rich, query, status=1, preexec_fn=forbid_files).stderr
