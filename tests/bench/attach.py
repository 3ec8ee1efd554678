"""How soon after the recorder starts the last of 1,000 threads has its first sample."""

import contextlib
import sqlite3
import subprocess
import time

from figures import LOADSTONE, Cost, Figure, cost, interleaved, median, workload


def ours(pid: int) -> Cost:
    began = time.monotonic()
    cost([LOADSTONE, "record", "--source", "faults", "--duration", "0.1", "-p", pid])
    with contextlib.closing(sqlite3.connect("loadstone.db")) as db:
        first_ns, = db.execute("SELECT min(time_ns) FROM samples").fetchone()
    return Cost(first_ns / 1e9 - began, 0, 0)


def theirs(pid: int) -> Cost:
    began = time.monotonic()
    cost(["perf", "record", "-N", "-k", "monotonic", "-e", "minor-faults:u", "-c", 1, "-d",
          "-p", pid, "--", "sleep", "0.1"])
    times = subprocess.check_output(["perf", "script", "-F", "time"], stderr=subprocess.DEVNULL)
    return Cost(float(times.split(b":")[0]) - began, 0, 0)


def measure() -> list[Figure]:
    with subprocess.Popen([workload("crowd"), "1000"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as crowd:
        assert crowd.stdout and crowd.stdout.readline()
        first, their_first = (median(costs).wall_s for costs in interleaved(
            7, lambda: ours(crowd.pid), lambda: theirs(crowd.pid)))
    return [Figure("Attaching to 1,000 threads: the last one's first sample",
                   f"{first * 1000:.0f} ms", f"`perf record -p` {their_first * 1000:.0f} ms",
                   f"{first / their_first:.2f} x the time", "no later", first <= their_first)]
