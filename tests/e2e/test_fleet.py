"""`export --table sums`, and what contrib/fleet makes of a folder of those with DuckDB."""

import contextlib
import gzip
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT, Capture, compile_program, record, run, tool
from made_up import LOAD_RAM, LOADS, edit, loads_and_stores
from perf_data import (BASIC, DATA_SRC, PHYS_ADDR, WEIGHT_STRUCT, Event, file_form, imported,
                       machine)

FLEET = ROOT / "contrib" / "fleet"
PYTHON_TYPES = {"VARCHAR": str, "BIGINT": int, "DOUBLE": float}
ODD_HOST, ODD_COMM, ODD_PATH = "=a,b", "-bash", '/x, "y"\n\\é'
REMOTE_RAM = 0x02 | 0x02 << 5 | 13 << 33 | 1 << 37
# The pages of `branch`, `savings` and `loans` that each host touches.
HOSTS = {"old1": (30, 80, 10), "old2": (30, 60, 10), "new1": (30, 20, 16)}
# Fixed, since they decide which changes a second are among the largest.
SECONDS = {"old": 60, "new": 3, "both": 5}
# Sums of integers have 128 bits in DuckDB, whose JSON output makes text of them.
SUMMED = {"samples", "local", "remote", "remote_ram"}
RELEASED = ["timer", "watch", "killed"]


def declared(engine, table):
    """The columns and types of an engine's schema file."""
    text = (FLEET / engine / "schema.sql").read_text().split(f"{table}_columns =")[1].split(";")[0]
    return re.findall(r"(\w+):? '?([A-Z]+)", text.replace("STRING", "VARCHAR"))


def record_builds():
    """The newer build has its lines elsewhere."""
    source = (ROOT / "tests/workloads/accounts.c").read_text()
    for build, prefix in ("old", ""), ("new", "\n" * 9):
        os.mkdir(build)
        Path(build, "accounts.c").write_text(prefix + source)
        compile_program(f"{build}/accounts", Path(build, "accounts.c").resolve())
    for host, pages in HOSTS.items():
        capture = record("--source", "faults", "--", f"{host[:3]}/accounts", *pages,
                         output=f"{host}.db")
        edit(capture, "UPDATE recordings SET host = ?, duration_ns = ?", host,
             SECONDS[host[:3]] * 10**9)
    both = record("--source", "faults", "--no-analyze", "--", "sh", "-c",
                  "old/accounts 5 0 0; new/accounts 7 0 0", output="both.db")
    edit(both, "UPDATE recordings SET duration_ns = ?", SECONDS["both"] * 10**9)


def import_two_nodes(host, remote):
    """Ten IBS loads on node 0, some from node 1, and one that only its level shows to be remote."""
    op = Event("ibs_op//", 11, 0, BASIC | WEIGHT_STRUCT | DATA_SRC | PHYS_ADDR, 1000)
    records = [op.mmap(1, 0x1000, 4096, "/table")]
    records += [op.sample(2 + n, 0x1000, weight=100, data_src=LOAD_RAM,
                          phys=4096 + (n < remote) * (128 << 20)) for n in range(10)]
    records.append(op.sample(20, 0x1000, weight=100, data_src=REMOTE_RAM))
    nodes = {0: ("0-3", 0b01), 1: ("4-7", 0b10)}
    imported(file_form([op], records, machine([op], "AuthenticAMD,26,68,0", host, nodes)),
             output=f"{host}.db")


def import_odd_names():
    records = [LOADS.comm(1, ODD_COMM), LOADS.mmap(2, 0x1000, 4096, ODD_PATH + "Z"),
               LOADS.sample(2**62 + 1, 0x1000, weight=7, data_src=LOAD_RAM),
               LOADS.sample(2**62 + 3, 0xffff888000000008, weight=7, data_src=LOAD_RAM)]
    data = file_form([LOADS], records, machine([LOADS], host=ODD_HOST))
    imported(data.replace("éZ".encode(), "é".encode() + b"\xff"), output="odd.db")


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    """Captures of every source by name, each with its sums in exports/NAME.jsonl."""
    folder = tmp_path_factory.mktemp("fleet")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        record_builds()
        import_two_nodes("near", 2)
        import_two_nodes("far", 7)
        import_odd_names()
        loads_and_stores(output="pebs.db")
        imported(file_form([Event()], [Event().comm(1, "idle")]), output="empty.db")
        with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
            for member in archive:
                if member.name.split(".")[0] in RELEASED:
                    Path(member.name).write_bytes(archive.extractfile(member).read())
        found = {path.stem: Capture(path) for path in sorted(Path().glob("*.db"))}
        os.mkdir("exports")
        for name, capture in found.items():
            export(capture, "jsonl", "-o", f"exports/{name}.jsonl")
    return found


@pytest.fixture(scope="module")
def merged(captures):
    path = captures["pebs"].path.with_name("merged.out")
    run("merge", "-o", path, *(capture.path for capture in captures.values()))
    return Capture(path)


def export(capture, form, *options, table="sums", **more):
    return run("export", "-i", capture.path, "--format", form, "--table", table, *options, **more)


def exported(capture):
    return capture.path.parent / "exports" / f"{capture.path.stem}.jsonl"


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def sums(capture, *options):
    return parsed(export(capture, "jsonl", *options).stdout if options
                  else exported(capture).read_text())


def added(rows, amount, *keys):
    totals = Counter()
    for row in rows:
        totals[tuple(row[key] for key in keys)] += row[amount]
    return totals


def assert_typed(rows, table):
    columns = declared("duckdb", table)
    assert rows
    for row in rows:
        assert list(row) == [name for name, _ in columns]
        for name, kind in columns:
            assert row[name] is None or type(row[name]) is PYTHON_TYPES[kind], (name, row[name])


def test_every_source_has_the_columns_and_types_that_the_engines_declare(captures, merged):
    for table in "sums", "samples":
        assert declared("spark", table) == declared("duckdb", table)
        assert export(captures["empty"], "csv", table=table).stdout == ",".join(
            name for name, _ in declared("duckdb", table)) + "\n"
    assert sums(captures["empty"]) == []
    rows = [row for capture in captures.values() for row in sums(capture)]
    assert {row["source"] for row in rows} == {"timer", "faults", "watch", "pebs", "ibs"}
    assert_typed(rows, "sums")
    assert_typed(parsed(export(merged, "jsonl", table="samples").stdout), "samples")


def test_sums_are_the_samples_added_up(merged):
    keys = ["capture_id", "comm", "module", "function", "type", "field", "part", "op", "level",
            "hitm", "tlb_miss", "cpu_node", "source", "event", "object_kind", "object", "variable"]
    # As in reports, the tracker's memory is not an object.
    with contextlib.closing(sqlite3.connect(merged.path)) as db:
        db.row_factory, db.text_factory = sqlite3.Row, lambda text: text.replace(
            b"\xff", b"?").decode()
        samples = [{**row, "samples": 1, "latency": row["period"] * (row["weight"] or 0),
                    **dict.fromkeys(["type", "field", *keys[-3:]]
                                    if row["object"] == "[loadstone's heap tracker]" else [])}
                   for row in map(dict, db.execute("SELECT * FROM samples"))]
    rows = parsed(export(merged, "jsonl").stdout)
    for amount in "samples", "period":
        assert added(rows, amount, *keys) == added(samples, amount, *keys)
    periods, latencies = added(samples, "period", *keys), added(samples, "latency", *keys)
    for (unit, *key), cost in added(rows, "cost", "unit", *keys).items():
        assert cost == (latencies if unit == "cycles" else periods)[tuple(key)]


def test_a_recording_has_the_same_sums_after_a_merge(captures, merged):
    def counted(rows):
        return Counter(tuple({**row, "capture_id": 0}.values()) for row in rows)
    apart = [row for capture in captures.values() for row in sums(capture)]
    assert counted(parsed(export(merged, "jsonl").stdout)) == counted(apart)
    assert len({row["recording"] for row in apart}) == len(captures) - 1  # one is empty


def test_each_cost_names_its_metric(captures):
    def costs(*options):
        return added(sums(captures["pebs"], *options), "cost", "metric", "unit")
    stores = {("stores", "events"): 30 * 1000}
    assert costs() == {("load-latency", "cycles"): 100 * (5050 + 20 * 500), **stores}
    assert costs("--metric", "accesses") == {("loads", "events"): 120 * 100, **stores}
    assert costs("--metric", "samples") == {("samples", "samples"): 150}
    assert set(added(sums(captures["timer"]), "cost", "metric", "unit")) == {("time", "ns")}


def test_filters_choose_the_samples_and_are_stated(captures):
    whole, = added(sums(captures["pebs"]), "samples", "recording", "filters", "recording_samples")
    assert whole[1:] == (None, 150)
    for option, value, count in ("--object", "/data/c", 30), ("--time", "1.9,9", 20):
        rows = sums(captures["pebs"], option, value)
        assert added(rows, "samples", "recording", "filters", "recording_samples") == {
            (whole[0], f"{option} {value}", count): count}


def build_id(capture, folder):
    notes = run("-n", capture.path.parent / folder / "accounts", program=tool("readelf")).stdout
    return re.search(r"Build ID: (\w+)", notes)[1]


def test_each_row_has_the_build_of_its_program_and_of_its_code(captures):
    rows = sums(captures["both"])
    old, new = (build_id(captures["both"], folder) for folder in ("old", "new"))
    assert added((row for row in rows if row["object"] == "branch"), "samples", "program_build_id",
                 "module_build_id") == {(old, old): 5, (new, new): 7}
    in_loader = added((row for row in rows if "/ld-" in (row["module"] or "")), "samples",
                      "program_build_id", "module_build_id")
    assert len({module for _, module in in_loader} - {old, new, None}) == 1
    assert {old, new} < {program for program, _ in in_loader}  # the shell is the third
    assert {row["program_build_id"] for row in sums(captures["timer"])} == {None}


def test_an_objects_key_has_no_line_folder_or_thread_id(captures):
    old, new = ({row["object_key"]: row["object"] for row in sums(captures[host])}
                for host in ("old1", "new1"))
    assert old["savings in open_books"] != new["savings in open_books"]
    assert old["branch"] == new["branch"] == "branch"
    assert "tid" in old["[stack]"]
    assert {row["object_key"] for row in sums(captures["pebs"])} == {"a", "b", "c"}


def test_imports_without_times_are_told_apart(captures):
    recordings = set()
    for name in "pebs", "odd", "odd":
        capture = Capture(shutil.copy(captures[name].path, "copy.db"))
        edit(capture, "UPDATE recordings SET host = NULL, start_ns = NULL, duration_ns = NULL,"
             " samples = 2")
        recordings |= {row["recording"] for row in parsed(export(capture, "jsonl").stdout)}
    assert len(recordings) == 2


def test_mistaken_options_name_the_right_ones(captures):
    def complaint(form, table="sums"):
        return export(captures["pebs"], form, table=table, status=2).stderr
    assert "samples or sums" in complaint("csv", "threads")
    assert "csv or jsonl" in complaint("folded")
    assert "did you mean 'jsonl'" in complaint("json")
    assert "DuckDB" in complaint("parquet")
    assert export(captures["pebs"], "NDJSON", table="Sums").stdout == exported(
        captures["pebs"]).read_text()


def duckdb(folder, first, *arguments, status=0, **env):
    done = run("-json", "-cmd", "SET autoinstall_known_extensions = false",
               "-init", FLEET / "duckdb" / first, *arguments, program=tool("duckdb"),
               env={"FLEET": str(folder), **env}, status=status, stdin=subprocess.DEVNULL)
    return done.stderr if status else [
        {key: int(value) if key in SUMMED and value else value for key, value in row.items()}
        for row in json.loads(done.stdout.strip().replace("[{]", "[]") or "[]")]


def load(folder, **options):
    return duckdb(folder, "schema.sql", "-f", FLEET / "duckdb" / "load.sql", **options)


def ask(folder, query, **env):
    return duckdb(folder, "open.sql", "-f", FLEET / "queries" / f"{query}.sql", **env)


@pytest.fixture(scope="module")
def fleet(captures, merged, tmp_path_factory):
    """The Parquet of all the captures, in every kind of file, and with each one there twice."""
    tool("duckdb")
    folder = tmp_path_factory.mktemp("engine")
    exports = Path(shutil.copytree(merged.path.with_name("exports"), folder / "exports"))
    (exports / "day=1").mkdir()
    (exports / "day=1/all.csv.gz").write_bytes(
        gzip.compress(export(merged, "csv", text=False).stdout))
    export(captures["empty"], "csv", "-o", exports / "empty.csv")
    export(captures["pebs"], "csv", "--object", "/data/c", "-o", exports / "a-part.csv")
    assert load(folder) == [{"recordings": len(captures) - 1, "repeats": len(captures)}]
    return folder


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_parquet_has_what_was_exported_with_one_schema(merged, form):
    os.mkdir("exports")
    export(merged, form, "-o", f"exports/all.{form}")
    load(".")
    assert [(row["column_name"], row["column_type"]) for row in duckdb(
        ".", "open.sql", "-c", "FROM (DESCRIBE sums)")] == [
            *declared("duckdb", "sums"), ("export_file", "VARCHAR")]
    rows = duckdb(".", "open.sql", "-c", "SELECT * EXCLUDE (export_file) FROM sums")
    assert Counter(tuple(row.values()) for row in rows) == Counter(
        tuple(row.values()) for row in parsed(export(merged, "jsonl").stdout))
    assert (ODD_HOST, ODD_COMM, ODD_PATH + "?") in added(rows, "samples", "host", "comm", "object")


@pytest.mark.parametrize("form, reader", [("csv", "read_csv"), ("jsonl", "read_ndjson")])
def test_samples_keep_all_64_bits(captures, form, reader):
    export(captures["odd"], form, "-o", "samples", table="samples")
    assert duckdb(".", "schema.sql", "-c", "SELECT time_ns, addr::UBIGINT::TEXT AS addr, weight2"
                  f" FROM {reader}('samples', columns = getvariable('samples_columns'))") == [
        {"time_ns": 2**62 + 1, "addr": str(0x1000), "weight2": None},
        {"time_ns": 2**62 + 3, "addr": str(0xffff888000000008), "weight2": None}]


def test_totals_types_and_fields_are_those_of_the_merged_report(merged, fleet):
    totals = ask(fleet, "totals")
    assert added(totals, "samples", "source") == {
        (source,): count for source, count in merged.rows(
            "SELECT source, count(*) FROM samples GROUP BY 1")}
    assert sum(row["cost"] for row in totals if row["metric"] == "time") == merged.value(
        "SELECT sum(period) FROM samples WHERE source = 'timer'")

    recordings = merged.value("SELECT group_concat(id) FROM captures WHERE source = 'faults'")
    report = merged.report("fields", "--metric", "faults", "--capture", recordings)["rows"]
    for query, keys in ("fields", ["type", "field"]), ("types", ["type"]):
        rows = [row for row in ask(fleet, query) if row["source"] == "faults"]
        samples, shares = added(report, "samples", *keys), added(report, "share", *keys)
        assert rows[0]["type"] == "struct account"
        assert [row["samples"] for row in rows] == sorted(samples.values(), reverse=True)[:20]
        for row in rows:
            key = tuple(row[key] for key in keys)
            assert row["samples"] == samples[key]
            assert row["share"] == pytest.approx(shares[key], abs=1e-4)


def test_hosts_are_ranked_by_remote_memory(fleet):
    assert [(row["host"], row["local"], row["remote"], row["remote_share"], row["remote_ram"],
             row["remote_cost"]) for row in ask(fleet, "remote-hosts")] == [
        ("far", 3, 7, 0.7, 1, 8 * 100 * 1000), ("near", 8, 2, 0.2, 1, 3 * 100 * 1000)]


def test_builds_are_compared_by_their_means(captures, fleet):
    old, new = (build_id(captures["both"], folder) for folder in ("old", "new"))
    builds = {row["program_build_id"]: row["recordings"] for row in ask(fleet, "builds")}
    assert (builds[old], builds[new]) == (3, 2)

    def changes(**env):
        return {row["object_key"]: (row["before"], row["after"])
                for row in ask(fleet, "changes", BEFORE=old[:8], **env)
                if row["field"] == "balance"}
    assert changes(AFTER=new.upper()) == {"savings in open_books": (46.7, 10),
                                          "loans in open_books": (6.7, 8), "branch": (21.7, 18.5)}
    assert changes(AFTER=new, PER="second")["branch"] == (round(65 / 125, 1), round(37 / 8, 1))
    assert ask(fleet, "changes", BEFORE=old, AFTER="") == []


def test_a_bad_export_is_named_and_the_parquet_kept(captures, fleet):
    shutil.copytree(fleet / "sums.parquet", "sums.parquet")
    kept = {path: path.read_bytes() for path in Path("sums.parquet").iterdir()}
    assert "No sums" in load(".", status=1)
    os.mkdir("exports")
    whole = exported(captures["pebs"]).read_text()
    samples = export(captures["pebs"], "jsonl", table="samples").stdout
    for text in whole.split("\n", 1)[1], whole[:-9], whole * 2, samples:
        Path("exports/bad.jsonl").write_text(text)
        assert "exports/bad.jsonl" in load(".", status=1)
    os.remove("exports/bad.jsonl")
    export(captures["pebs"], "csv", "-o", "exports/bad.csv", table="samples")
    assert "exports/bad.csv" in load(".", status=1)
    assert {path: path.read_bytes() for path in Path("sums.parquet").iterdir()} == kept
