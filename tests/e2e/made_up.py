"""Small captures whose every sample is known, for the tests of reports."""

import contextlib
import sqlite3

from perf_data import BASIC, DATA_SRC, SECOND, WEIGHT, Event, file_form, imported

LOADS = Event("cpu/mem-loads,ldlat=30/P", 4, 0x1CD, BASIC | WEIGHT | DATA_SRC, 100, 2, id=1)
STORES = Event("cpu/mem-stores/P", 4, 0x82D0, BASIC | WEIGHT | DATA_SRC, 1000, 2, id=2)
FAULTS = Event(id=3)

HIT = 0x02 << 5
LOAD_L1 = 0x02 | HIT | 0x08 << 5 | 0x02 << 26
LOAD_RAM = 0x02 | HIT | 0x80 << 5 | 0x04 << 26  # and a TLB miss
STORE_L1 = 0x04 | HIT | 0x08 << 5
LOCKED = 0x02 << 24

FILES = ["/data/a", "/data/b", "/data/c", *(f"/data/other{n}" for n in range(30))]
A, B, C = (0x10000000 * (n + 1) for n in range(3))


def capture_of(events, samples, features=None, **options):
    """`samples` are (event, seconds, address, more arguments of Event.sample)."""
    first = events[0]
    records = [first.comm(SECOND, "made-up"),
               first.mmap(SECOND, 0x400000, 0x10000, "/bin/made-up", prot=5)]
    records += [first.mmap(SECOND, A * (n + 1), 1 << 20, path) for n, path in enumerate(FILES)]
    records += [event.sample(round((1 + seconds) * SECOND), address, **more)
                for event, seconds, address, more in sorted(samples, key=lambda it: it[1])]
    return imported(file_form(events, records, features), **options)


def loads_and_stores(**options):
    """a: 100 quick loads, early; b: 20 slow ones, late, in another thread; c: only stores."""
    return capture_of([LOADS, STORES], [
        *((LOADS, n / 100, A + 8 + 64 * n, dict(weight=n + 1, data_src=LOAD_L1))
          for n in range(100)),
        *((LOADS, 2 + n / 100, B + 16, dict(weight=500, data_src=LOAD_RAM | LOCKED * (n < 5),
                                            tid=7, ip=0x402000)) for n in range(20)),
        *((STORES, 1 + n / 100, C, dict(data_src=STORE_L1, ip=0x403000)) for n in range(30)),
    ], **options)


def edit(capture, statement, *parameters):
    with contextlib.closing(sqlite3.connect(capture.path)) as db, db:
        db.execute(statement, parameters)


def by_object(report):
    return {row["object"]: row for row in report["rows"]}
