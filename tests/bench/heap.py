"""What heap tracking costs, and how often it gives the right site."""

import contextlib
import shutil
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from figures import LOADSTONE, ROOT, Command, Cost, Figure, cost, interleaved, median, workload

ROUNDS = 9
PAIRS = 10_000_000
WORKERS = 500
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
    "perl": ["-e", "my %table; $table{$_} = [$_, $_ + 1] for 1 .. 2_000_000"],
    "redis-server": ["--port", 0, "--unixsocket", REDIS_SOCKET, "--save", ""],
}
# These allocate the most. Their targets are tighter, and cover the whole command too.
ALLOCATING = {"g++", "perl"}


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
                  f"heaptrack: {peer.cpu_s:.2f} s", f"{ours.cpu_s / peer.cpu_s:.3f}",
                  "at most 0.125", ours.cpu_s <= peer.cpu_s / 8)


def run_batch(prefix: Command, command: Command) -> tuple[Cost, Cost]:
    """The program's own cost, as a shell inside the recording sees it, and the whole command's."""
    timed = 'TIMEFORMAT="%R %U %S"; { time "$@" 2>&3; } 3>&2 2>elapsed'
    whole = cost([*prefix, "bash", "-c", timed, "bash", *command], env={"LC_NUMERIC": "C"})
    wall_s, user_s, system_s = map(float, Path("elapsed").read_text().split())
    return Cost(wall_s, user_s + system_s, whole.peak_mb), whole


def recorder_cost(command: Command) -> Cost:
    """CPU time with the naming, and the recorder's own peak memory when the program has ended."""
    look = '"$@" && grep VmHWM /proc/$RECORDER/status >peak'
    inside, whole = run_batch([*RECORD, "--", "sh", "-c", 'exec env RECORDER=$PPID "$@"', "sh"],
                              ["sh", "-c", look, "sh", *command])
    peak_mb = int(Path("peak").read_text().split()[1]) / 1024
    return Cost(whole.wall_s, whole.cpu_s - inside.cpu_s, peak_mb)


def forks() -> list[Figure]:
    one, many = map(median, interleaved(
        ROUNDS, *(partial(recorder_cost, [workload("heap_forks"), 1_000_000, workers, 2])
                  for workers in (1, WORKERS))))
    return [Figure(f"The recorder's {what} with 1 M live blocks and {WORKERS} idle children",
                   form.format(ours), "one child: " + form.format(peer), f"{ours / peer:.2f}",
                   "at most 2", ours <= 2 * peer)
            for what, form, ours, peer in [("memory", "{:.0f} MB", many.peak_mb, one.peak_mb),
                                           ("CPU time", "{:.2f} s", many.cpu_s, one.cpu_s)]]


def run_redis(prefix: Command, command: Command) -> tuple[Cost, Cost]:
    """The time that its own benchmark takes against it, which also stands for the whole."""
    with subprocess.Popen([str(word) for word in [*prefix, *command]], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as server:
        while not Path(REDIS_SOCKET).exists() and server.poll() is None:
            time.sleep(0.01)
        try:
            load = cost(["redis-benchmark", "-s", REDIS_SOCKET, "-q", "-n", 50_000,
                         "-r", 1_000_000, "-t", "set,get,lpush,hset"])
            return load, load
        finally:
            cost(["redis-cli", "-s", REDIS_SOCKET, "shutdown", "nosave"])


def slowdown(work: str, ours: Sequence[float], bare: Sequence[float], limit: float) -> Figure:
    ratio = statistics.median(a / b for a, b in zip(ours, bare))
    return Figure(work, f"{statistics.median(ours):.2f} s",
                  f"bare: {statistics.median(bare):.2f} s", f"{ratio:.2f}",
                  f"at most {limit:.2f}", ratio <= limit)


def program(name: str, path: str) -> list[Figure]:
    command: Command = [path, *PROGRAMS[name]]
    run: Callable[[Command, Command], tuple[Cost, Cost]]
    run = run_redis if name == "redis-server" else run_batch
    wholes: list[list[Cost]] = [[], []]

    def inside(recorded: bool) -> Cost:
        own, whole = run([*RECORD, "--"] if recorded else [], command)
        wholes[recorded].append(whole)
        return own

    bare, ours = ([each.wall_s for each in runs]
                  for runs in interleaved(ROUNDS, partial(inside, False), partial(inside, True)))
    figures = [slowdown(f"Running time of {name}, sampled and tracked", ours, bare,
                        1.08 if name in ALLOCATING else 1.1)]
    if name in ALLOCATING:
        bare, ours = ([each.wall_s for each in runs] for runs in wholes)
        figures.append(slowdown(f"Time of the whole `record` of {name}", ours, bare, 1.2))
        bare, ours = ([each.cpu_s for each in runs] for runs in wholes)
        figures.append(slowdown(f"CPU time of {name}, recorder and naming included", ours, bare,
                                1.4))
    named = query("""SELECT avg(object NOT LIKE '[%') FROM samples
                     WHERE addr_quality = 'exact' AND object_kind IN ('heap', 'anon')""")
    return [*figures, Figure(f"Exact heap and anonymous addresses of {name} that get a site",
                             f"{named:.1%}", "", "", "at least 95%", named >= 0.95)]


def measure() -> list[Figure]:
    figures = [reuse()]
    if heaptrack := shutil.which("heaptrack"):
        figures.append(pairs(heaptrack))
    figures += forks()
    for name in PROGRAMS:
        if path := shutil.which(name, path="/usr/bin") or shutil.which(name):
            figures += program(name, path)
    return figures
