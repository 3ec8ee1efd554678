"""Many captures become one, and nothing that was apart gets mixed."""

import contextlib
import os
import re
import resource
import shutil
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from harness import LOADSTONE, Capture, record, run, tool, view_names, workload
from perf_data import BASIC, PHYS_ADDR, Event, file_form, imported, machine

FAULTS = Event(fields=BASIC | PHYS_ADDR)
IDS = {"process_id", "sample_id", "capture_id", "object_id", "thread_id"}


def merged(*inputs, output="all.db"):
    return Capture(output, run("merge", "-o", output, *inputs))


def accounts(output, *pages):
    return record("--source", "faults", "-g", "--", workload("accounts"), *pages, output=output)


def host(name, nodes):
    """Each has the same pid, CPU, virtual and physical address."""
    samples = [FAULTS.sample(time, 0x1000, cpu=1, phys=0x5000) for time in range(2, 12)]
    data = file_form([FAULTS], [FAULTS.mmap(1, 0x1000, 4096, "//anon"), *samples],
                     machine([FAULTS], host=name, nodes=nodes))
    return imported(data, output=f"{name}.db")


def change(path, script):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def samples_of(capture, condition="1"):
    columns = [name for name, in capture.rows("SELECT name FROM pragma_table_info('samples')")]
    return Counter(capture.rows(
        f"SELECT {', '.join(sorted(set(columns) - IDS))} FROM samples WHERE {condition}"))


def test_every_sample_keeps_its_names_and_equal_objects_become_one():
    inputs = [accounts("a.db", 300, 200, 100), host("east", None), accounts("b.db", 50, 60, 70)]
    result = merged(*(each.path for each in inputs))
    for number, capture in enumerate(inputs, 1):
        assert samples_of(result, f"capture_id = {number}") == samples_of(capture)
    assert result.rows("SELECT count(*) FROM samples WHERE field = 'balance' GROUP BY object_id "
                       "ORDER BY 1") == [(170,), (260,), (350,)]
    assert result.rows("SELECT blocks FROM objects WHERE function = 'open_books'") == [(2,), (2,)]
    assert result.value("SELECT count(*) FROM field_rows WHERE name = 'balance'") == 1
    assert result.rows("PRAGMA foreign_key_check") == []
    assert merged("all.db", "all.db", output="twice.db").count() == 2 * result.count()


def test_every_id_column_says_what_it_refers_to():
    """merge renumbers by these clauses, so a column without one would mix captures."""
    assert host("east", None).rows("""
        SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND (c.name GLOB '*_id' OR c.name GLOB '*_row')
          AND c.type = 'INTEGER'
          AND c.name NOT IN (SELECT "from" FROM pragma_foreign_key_list(t.name))""") == []


def test_hosts_processes_and_topologies_stay_apart():
    host("east", {0: ("0-1", 1), 1: ("2-3", 2)})
    host("west", {0: ("0", 2), 3: ("1", 1)})
    result = merged("east.db", "west.db")
    assert result.rows("SELECT host, cpu_node, mem_node, count(*) FROM samples "
                       "JOIN captures ON id = capture_id GROUP BY 1, 2, 3") == [
        ("east", 0, 0, 10), ("west", 3, 3, 10)]
    assert result.rows("SELECT count(DISTINCT thread_id), count(DISTINCT object_id) FROM samples"
                       ) == [(2, 2)]
    assert result.rows("SELECT capture_id, node FROM nodes") == [(1, 0), (1, 1), (2, 0), (2, 3)]
    assert result.report("sharing")["rows"] == []


def test_an_unfinished_input_is_named_on_the_way_and_left_as_it_was():
    expected = samples_of(accounts("a.db", 300, 0, 0))
    change("a.db", "UPDATE recordings SET analysed = 0, complete = 0, slice_ns = NULL; "
           "DELETE FROM rollups; DELETE FROM facts; DELETE FROM spans; DELETE FROM object_rows")
    before = Path("a.db").read_bytes()
    result = merged(host("east", None).path, "a.db")
    assert Path("a.db").read_bytes() == before
    assert "incomplete" in result.done.stderr
    for _ in range(2):
        assert samples_of(result, "capture_id = 2") == expected
        assert result.report("objects")["rows"][0]["samples"] == 300
        run("analyze", "-i", "all.db")


def test_the_output_may_be_an_input():
    shutil.copy(host("east", None).path, "all.db")
    assert merged("all.db", host("west", None).path).count() == 20
    assert Capture("all.db.old").count() == 10
    assert "repeat" in merged("all.db", "west.db").done.stderr


def test_a_failure_leaves_every_file_as_it_was():
    host("east", None)
    shutil.copy("east.db", "bad.db")
    change("bad.db", "UPDATE facts SET object_id = 99")
    files = {name: Path(name).read_bytes() for name in os.listdir()}
    for second, reason in [("nothing.db", "does not exist"), ("perf.data", "loadstone import"),
                           ("bad.db", "damaged")]:
        assert reason in run("merge", "-o", "east.db", "east.db", second, status=1).stderr
    limit = len(files["east.db"])
    run("merge", "-o", "east.db", *["east.db"] * 200, status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    run("merge", "east.db", status=2)
    run("merge", "-o", "all.db", status=2)
    assert {name: Path(name).read_bytes() for name in os.listdir()} == files


def local_mpirun():
    """The words that start two ranks, with no socket that another machine could reach."""
    version = re.search(r"Open MPI\) (\d+)", run("--version", program=tool("mpirun")).stdout)
    if not version:
        pytest.skip("mpirun is not Open MPI's")
    mpirun = [tool("mpirun"), "--allow-run-as-root", "--host", "localhost:2", "--bind-to", "none",
              "-n", 2, "--mca", "btl", "self,vader"]
    if int(version[1]) < 5:
        return [*mpirun, "--mca", "oob_tcp_if_include", "lo", "--mca", "plm", "isolated"]
    # Open MPI 5 keeps to the loopback interface only where there is no other.
    alone = ["-rn", "sh", "-c", f'{tool("ip")} link set lo up && exec "$@"', "-"]
    if run(*alone, "true", program=tool("unshare"), status=None).returncode:
        pytest.skip("this user may not make a network namespace")
    return [tool("unshare"), *alone, *mpirun, "--mca", "plm_rsh_agent", "false"]


def test_one_capture_for_each_mpi_rank():
    launcher, *options = local_mpirun()
    run(*options, LOADSTONE, "record", "--source", "faults",
        "-o", "%h-%q{OMPI_COMM_WORLD_RANK}.db", "--", "sh", "-c",
        f"exec {workload('accounts')} $((100 + OMPI_COMM_WORLD_RANK)) 40 0", program=launcher)
    result = merged(*(f"{os.uname().nodename}-{rank}.db" for rank in range(2)))
    assert result.rows("SELECT capture_id, count(DISTINCT pid), count(*) FROM samples "
                       "WHERE object = 'branch' GROUP BY 1") == [(1, 1, 100), (2, 1, 101)]
    assert [row["samples"] for row in result.report("objects")["rows"]
            if row["object"] == "branch"] == [201]
    for view in view_names():
        operand = ["account"] if view == "layout" else []
        assert result.report(view, *operand)["capture"]["samples"] == result.count()
        assert result.text(view, *operand)
