"""Asking about millions of samples: SQL, exports and reports."""

import contextlib
import sqlite3
from functools import partial
from pathlib import Path

import pebs_file
from figures import LOADSTONE, VIEWS, Command, Figure, cost, interleaved, median, workload
from volume import FAULTS, PERF_RECORD, PERF_REPORT, PERF_SCRIPT

ROUNDS = 3
GROUPING = "SELECT object, field, function, count(*) FROM samples GROUP BY 1, 2, 3"
CHOOSING = "SELECT count(*), sum(period), max(function) FROM samples WHERE object = '{}'"


def cpu_seconds(commands: dict[str, Command]) -> dict[str, float]:
    runs = interleaved(ROUNDS, *(partial(cost, command) for command in commands.values()))
    return {name: median(costs).cpu_s for name, costs in zip(commands, runs)}


def faster(work: str, ours: float, peer: str, theirs: float, target: float) -> Figure:
    return Figure(work, f"{ours:.2f} s", f"{peer} {theirs:.2f} s", f"{theirs / ours:.1f} x faster",
                  f"{target:g} x", theirs >= target * ours)


def compare(kind: str) -> list[Figure]:
    """On the perf.data in the current folder, by CPU time."""
    Path("loadstone.db").unlink(missing_ok=True)
    cost([LOADSTONE, "import", "perf.data"])
    with contextlib.closing(sqlite3.connect("loadstone.db")) as db:
        start, length = db.execute("SELECT start_ns / 1e9, duration_ns / 1e9"
                                   " FROM captures").fetchone()
        hottest, = db.execute("SELECT object FROM samples WHERE object NOTNULL GROUP BY object_id"
                              " ORDER BY count(*) DESC").fetchone()
    first, last = 0.4 * length, 0.5 * length
    spent = cpu_seconds({
        "script": PERF_SCRIPT, "report": PERF_REPORT,
        "their tenth": [*PERF_REPORT, "--time", f"{start + first:.6f},{start + last:.6f}"],
        "tenth": [LOADSTONE, "report", "--time", f"{first:.6f},{last:.6f}"],
        "sql": [LOADSTONE, "sql", GROUPING], "stock": ["sqlite3", "loadstone.db", GROUPING],
        "choosing": ["sqlite3", "loadstone.db", CHOOSING.format(hottest.replace("'", "''"))],
        "csv": [LOADSTONE, "export", "--format", "csv"],
        **{view: [LOADSTONE, "report", view] for view in VIEWS}})
    slowest = max(VIEWS, key=spent.__getitem__)
    script, report = ("`perf script`", spent["script"]), ("`perf report`", spent["report"])
    return [
        faster(f"Grouping 2 M {kind} by object, field and function", spent["sql"], *script, 1.5),
        faster("The same in stock `sqlite3`", spent["stock"], *script, 1.5),
        faster("Choosing their hottest object", spent["choosing"], "that grouping",
               spent["stock"], 1),
        faster("Exporting them as CSV", spent["csv"], *script, 1.5),
        faster("A report on a tenth of their time", spent["tenth"], *report, 10),
        Figure("The same", f"{spent['tenth']:.2f} s",
               f"`perf report --time` {spent['their tenth']:.2f} s",
               f"{spent['their tenth'] / spent['tenth']:.1f} x faster"),
        faster(f"Their slowest unfiltered view (`{slowest}`)", spent[slowest], *report, 20)]


def measure() -> list[Figure]:
    cost([*PERF_RECORD, workload("flood"), FAULTS])
    figures = compare("page faults")
    pebs_file.write(Path("perf.data"), LOADSTONE, FAULTS, with_callers=False)
    return figures + compare("PEBS-like samples of 64 threads")
