#!/usr/bin/env python3
"""Measures loadstone beside its peers, and prints a Markdown table.

    tests/bench/run.py [PART...]

The parts are overhead, volume, queries, scale, crowds, rings, attach, heap, names, fixes and top;
all by default. It needs a build in build/ (or LOADSTONE_BUILD), perf, heaptrack, redis, sqlite3,
tmux, 4 GB of disk and an otherwise idle machine.
"""

import os
import sys
import tempfile
from collections.abc import Callable

import attach
import crowds
import fixes
import heap
import live
import names
import overhead
import queries
import volume
from figures import Figure

PARTS: dict[str, Callable[[], list[Figure]]] = {
    "overhead": overhead.measure,
    "volume": volume.measure,
    "queries": queries.measure,
    "scale": volume.measure_scale,
    "crowds": crowds.measure,
    "rings": volume.measure_rings,
    "attach": attach.measure,
    "heap": heap.measure,
    "names": names.measure,
    "fixes": fixes.measure,
    "top": live.measure,
}


def main(parts: list[str]) -> int:
    if not set(parts) <= set(PARTS):
        print(__doc__, file=sys.stderr)
        return 2
    print("| Work | loadstone | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="loadstone-bench-") as folder:
            os.chdir(folder)
            for figure in PARTS[name]():
                verdict = {True: ": met", False: ": **missed**", None: ""}[figure.met]
                print(f"| {figure.work} | {figure.ours} | {figure.peer} | {figure.ratio} "
                      f"| {figure.target}{verdict} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
