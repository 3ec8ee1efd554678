"""How much of a real interpreter gets a type, and what naming it costs."""

import contextlib
import shutil
import sqlite3

from figures import LOADSTONE, Figure, cost, median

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


def measure() -> list[Figure]:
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
