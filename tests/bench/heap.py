"""What heap tracking costs, and how often it gives the right site."""

import contextlib
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from figures import (LOADSTONE, ROOT, Command, Cost, Figure, cost, interleaved, median,
                     paired_ratio, workload)

ROUNDS = 9
PAIRS = 10_000_000
RECORD: Command = [LOADSTONE, "record", "--source", "timer", "-o", "heap.db"]
REDIS_SOCKET = "redis.sock"

PROGRAMS: dict[str, Command] = {
    "sqlite3": [":memory:", """CREATE TABLE t AS WITH RECURSIVE n(i) AS
        (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500000)
        SELECT i, printf('%x', i * 2654435761) AS s FROM n;
        CREATE INDEX by_s ON t(s); SELECT count(DISTINCT s) FROM t"""],
    "python3": ["-c", "import json\n"
                "table = {str(i): [i, i / 3] for i in range(600_000)}\n"
                "print(len(sorted(json.loads(json.dumps(table)))))"],
    "g++": ["-O2", "-S", "-o", "/dev/null", "-D_GNU_SOURCE", "-include", "bits/stdc++.h",
            ROOT / "tests/workloads/heap/operators.cpp"],
    "redis-server": ["--port", 0, "--unixsocket", REDIS_SOCKET, "--save", ""],
}


def query(sql: str) -> float:
    with contextlib.closing(sqlite3.connect("heap.db")) as db:
        return float(db.execute(sql).fetchone()[0])


def reuse() -> Figure:
    cost([*RECORD, "-F", 4000, "--", workload("heap_sites"), "reuse"])
    right = query("""SELECT avg(coalesce(object LIKE substr(function, 5) || '_site %', 0))
                     FROM samples WHERE function LIKE 'use\\_%' ESCAPE '\\' AND addr IS NOT NULL
                                        AND object_kind IS NOT 'stack'""")
    return Figure("Samples on the right site, as one address changes hands 2,000 times a second",
                  f"{right:.2%}", "", "", "at least 99%", right >= 0.99)


def pairs(heaptrack: str) -> Figure:
    churn: Command = [workload("heap_churn"), PAIRS]
    bare, peer, ours = map(median, interleaved(
        3, partial(cost, churn), partial(cost, [heaptrack, "-o", "heaptrack", *churn]),
        partial(cost, [*RECORD, "--", *churn])))
    dropped = query("SELECT dropped_events FROM heap_runs")
    return Figure("CPU time of 10 M malloc/free pairs, recorder included",
                  f"{ours.cpu_s:.2f} s, {dropped:.0f} events dropped (bare {bare.cpu_s:.2f} s)",
                  f"heaptrack: {peer.cpu_s:.2f} s", f"{ours.cpu_s / peer.cpu_s:.2f}",
                  "at most 0.20", ours.cpu_s <= peer.cpu_s / 5)


def run_batch(prefix: Command, command: Command) -> Cost:
    """The program's own time: a shell inside the recording reads the clock around it."""
    timed = 'start=$(date +%s%N); "$@"; echo $(($(date +%s%N) - start)) > elapsed'
    whole = cost([*prefix, "sh", "-c", timed, "sh", *command])
    return Cost(int(Path("elapsed").read_text()) / 1e9, whole.cpu_s, whole.peak_mb)


def run_redis(prefix: Command, command: Command) -> Cost:
    """The time that its own benchmark takes against it."""
    with subprocess.Popen([str(word) for word in [*prefix, *command]], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as server:
        while not Path(REDIS_SOCKET).exists() and server.poll() is None:
            time.sleep(0.01)
        try:
            return cost(["redis-benchmark", "-s", REDIS_SOCKET, "-q", "-n", 50_000,
                         "-r", 1_000_000, "-t", "set,get,lpush,hset"])
        finally:
            cost(["redis-cli", "-s", REDIS_SOCKET, "shutdown", "nosave"])


def program(name: str, path: str) -> list[Figure]:
    command: Command = [path, *PROGRAMS[name]]
    run: Callable[[Command, Command], Cost] = run_redis if name == "redis-server" else run_batch
    runs = interleaved(ROUNDS, partial(run, [], command), partial(run, [*RECORD, "--"], command))
    bare, ours = map(median, runs)
    named = query("""SELECT avg(object NOT LIKE '[%') FROM samples
                     WHERE addr_quality = 'exact' AND object_kind IN ('heap', 'anon')""")
    slowdown = paired_ratio(runs[1], runs[0])
    return [
        Figure(f"Running time of {name}, sampled and tracked", f"{ours.wall_s:.2f} s",
               f"bare: {bare.wall_s:.2f} s", f"{slowdown:.2f}", "at most 1.10", slowdown <= 1.1),
        Figure(f"Exact heap and anonymous addresses of {name} that get a site", f"{named:.1%}", "",
               "", "at least 95%", named >= 0.95),
    ]


def measure() -> list[Figure]:
    figures = [reuse()]
    if heaptrack := shutil.which("heaptrack"):
        figures.append(pairs(heaptrack))
    for name in PROGRAMS:
        if path := shutil.which(name, path="/usr/bin") or shutil.which(name):
            figures += program(name, path)
    return figures
