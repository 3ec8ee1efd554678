"""How much of a real interpreter gets a type, and what naming costs there and in a JVM."""

import contextlib
import shutil
import sqlite3
import subprocess
from pathlib import Path

from figures import LOADSTONE, Cost, Figure, cost, interleaved, median

SCRIPT = """
import collections, json
class Point:
    def __init__(self, i): self.a, self.b = i, str(i)
points = {}
for _ in range(2):
    for i in range(150000): points[str(i * 7919)] = Point(i)
    sum(point.a + len(point.b) for point in points.values())
    keys = sorted(points, key=lambda key: key[::-1])
    json.loads(json.dumps(keys)), collections.Counter(key[:3] for key in keys)
"""
SHARES = """
SELECT avg(type NOT NULL), avg(type NOT NULL) FILTER (WHERE coalesce(type, '') NOT LIKE '(%')
FROM samples WHERE addr NOT NULL
"""
JAVA = Path("/usr/lib/jvm/java-17-openjdk-amd64/bin/java")


def interpreter() -> list[Figure]:
    python = shutil.which("python3-dbg")
    if not python:
        return [Figure("Typing python3-dbg", "not installed", "", "")]
    cost([LOADSTONE, "record", "--source", "timer", "--", python, "-c", SCRIPT])
    with contextlib.closing(sqlite3.connect("loadstone.db")) as db:
        typed, of_data = db.execute(SHARES).fetchone()
    spent = median([cost([LOADSTONE, "analyze"]) for _ in range(3)])
    return [
        Figure("Addressed samples of python3-dbg that have a type",
               f"{typed:.0%}; {of_data:.0%} without the stack traffic of calls", "", "",
               "70%", min(typed, of_data) >= 0.7),
        Figure("Analysing them", f"{spent.cpu_s:.2f} s of CPU, {spent.peak_mb:.0f} MB", "", "",
               "3 s, 500 MB", spent.cpu_s < 3 and spent.peak_mb < 500),
    ]


def is_installed(package: str) -> bool:
    return bool(shutil.which("dpkg-query")) and subprocess.run(
        ["dpkg-query", "-W", "-f", "${db:Status-Status}", package],
        capture_output=True, text=True).stdout == "installed"


def name_afresh() -> Cost:
    shutil.copy("unnamed.db", "java.db")
    return cost([LOADSTONE, "analyze", "-i", "java.db"])


def short_run_of_large_program() -> list[Figure]:
    """perf names by symbols too, unless it is asked to sort by source line."""
    work = "Naming `java -version`, with its large debug information"
    if not JAVA.exists() or not is_installed("openjdk-17-dbg"):
        return [Figure(work, "skipped: openjdk-17-dbg is not installed", "", "")]
    if not shutil.which("perf"):
        return [Figure(work, "skipped: perf is not installed", "", "")]
    cost([LOADSTONE, "record", "--source", "timer", "-F", 1000, "--no-analyze", "-o", "unnamed.db",
          "--", JAVA, "-version"])
    cost(["perf", "record", "-N", "-e", "cpu-clock:u", "-F", 1000, "-o", "java.data", "--", JAVA,
          "-version"])
    ours, peer = map(median, interleaved(
        5, name_afresh, lambda: cost(["perf", "report", "--stdio", "-i", "java.data"])))
    return [Figure(work, f"{ours.cpu_s:.2f} s of CPU, {ours.peak_mb:.0f} MB",
                   f"perf report: {peer.cpu_s:.2f} s, {peer.peak_mb:.0f} MB",
                   f"{ours.cpu_s / peer.cpu_s:.2f}", "1 s, 150 MB",
                   ours.cpu_s < 1 and ours.peak_mb < 150)]


def measure() -> list[Figure]:
    return interpreter() + short_run_of_large_program()
