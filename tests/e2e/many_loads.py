"""
many_loads.py CAPTURE MAPS SAMPLES OUTPUT: writes a perf.data with PEBS-like samples of a program.

The instructions and addresses are drawn from a timer's capture of it, and the mappings come from a
copy of its /proc/PID/maps. Threads, cache levels and latencies are made up.
"""

import contextlib
import random
import sqlite3
import struct
import sys
from pathlib import Path

from made_up import HIT, LOAD_L1, LOAD_RAM, STORE_L1
from perf_data import (BASIC, DATA_SRC, PHYS_ADDR, PID, ROUND, SECOND, WEIGHT, Event, file_form,
                       machine)

FIELDS = BASIC | WEIGHT | DATA_SRC | PHYS_ADDR
LOADS = Event("cpu/mem-loads,ldlat=30/P", 4, 0x1CD, FIELDS, 4000, 2, id=1, by_frequency=True)
STORES = Event("cpu/mem-stores/P", 4, 0x82D0, FIELDS, 4000, 2, id=2, by_frequency=True)
THREADS = 8
NODES = {0: ("0-3", 1), 1: ("4-7", 2)}  # of 128 MiB each
LEVELS = [(LOAD_L1, 30), (0x02 | HIT | 0x20 << 5, 40), (0x02 | HIT | 0x40 << 5, 70),
          (LOAD_RAM, 200)]
INTERVAL_NS = SECOND // 4000 // THREADS // 2


def mappings(maps):
    for line in maps.splitlines():
        span, rights, offset, _, inode, *path = line.split(maxsplit=5)
        start, end = (int(each, 16) for each in span.split("-"))
        prot = sum(1 << bit for bit in range(3) if rights[bit] != "-")
        place = struct.pack("<IIQQQ8xQ8xII", PID, PID, start, end - start, int(offset, 16),
                            int(inode), prot, 2)
        yield LOADS.side_band(10, SECOND, place + (path or ["//anon"])[0].encode() + b"\0",
                              misc=2 | (0 if prot & 4 else 1 << 13))


def samples(accesses, count):
    dice = random.Random(1)
    for n, (ip, addr, op) in enumerate(dice.choices(accesses, k=count)):
        bits = dice.getrandbits(32)
        level, least = LEVELS[bits & 3]
        cpu = (bits >> 2) % THREADS
        event, level, weight = ((STORES, STORE_L1, 0) if op == "store" else
                                (LOADS, level, least + (bits >> 8) % least))
        yield event.sample(SECOND + n * INTERVAL_NS, addr, ip, PID + cpu, cpu, 900 + (bits >> 24),
                           weight=weight, data_src=level, phys=addr % (256 << 20))
        if n % 5000 == 0:
            yield ROUND


def perf_data_of(capture, maps, count):
    with contextlib.closing(sqlite3.connect(capture)) as db:
        accesses = db.execute("SELECT ip, addr, op FROM samples WHERE addr > 0 AND ip > 0"
                              " AND addr_quality != 'nearby'").fetchall()
    threads = [LOADS.fork(SECOND, PID + n) for n in range(1, THREADS)]
    return file_form([LOADS, STORES],
                     [LOADS.comm(SECOND, "many-loads"), *mappings(maps), *threads,
                      *samples(accesses, count)], machine([LOADS, STORES], nodes=NODES))


if __name__ == "__main__":
    capture, maps, count, output = sys.argv[1:]
    Path(output).write_bytes(perf_data_of(capture, Path(maps).read_text(), int(count)))
