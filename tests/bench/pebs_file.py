"""Makes up the perf.data that `perf mem record` might write for a server, since no PMU is at hand.

Its 64 threads run on 16 CPUs. They load and store with 5,000 instructions of a real binary, in 500
mappings. A few instructions have most of the samples, and each keeps to two mappings.
"""

import itertools
import random
import re
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

PID, THREADS, CPUS, INSTRUCTIONS, MAPPINGS = 4242, 64, 16, 5000, 500
CODE, DATA, MAPPING_BYTES = 0x555500000000, 0x7f0000000000, 4 << 20
SAMPLES_A_RING, INTERVAL_NS = 500, 250_000
# IDENTIFIER, IP, TID, TIME, ADDR, CPU, PERIOD, WEIGHT, DATA_SRC and PHYS_ADDR.
FIELDS, CALLCHAIN, USER_CONTEXT = 0x9c18f, 0x20, 2**64 - 512
LOAD, STORE = 1, 2  # the events' ids
# Hits in L1, the fill buffer, L2, L3 and RAM; for a store, a hit or a miss in L1.
SOURCES = {LOAD: [0x68100002 | (level | 2) << 5 for level in (8, 8, 8, 16, 32, 64, 128)],
           STORE: [0x5080144, 0x5080144, 0x5080184]}


def record(kind: int, body: bytes, misc: int = 2) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def side_band(kind: int, body: bytes, name: str, misc: int = 2) -> bytes:
    text = name.encode() + bytes(8 - len(name.encode()) % 8)
    return record(kind, body + text + struct.pack("<IIQQQ", PID, PID, 0, 0, LOAD), misc)


def event(identifier: int, config: int, fields: int) -> bytes:
    by_frequency, precise, mmap_data, sample_id_all = 1 << 10, 2 << 15, 1 << 17, 1 << 18
    attr = struct.pack("<IIQQQQQ", 4, 128, config, 4000, fields, 0,
                       by_frequency | precise | mmap_data | sample_id_all)
    return record(64, attr.ljust(128, b"\0") + struct.pack("<Q", identifier), 0)


def preamble(binary: Path, fields: int) -> Iterator[bytes]:
    yield struct.pack("<8sQ", b"PERFILE2", 16)
    yield event(LOAD, 0x1cd, fields) + event(STORE, 0x82d0, fields)
    yield record(80, struct.pack("<QI64s", 9, 64, b"GenuineIntel,6,85,4"), 0)
    for tid in range(PID, PID + THREADS):
        yield side_band(3, struct.pack("<II", PID, tid), "server")
    notes = subprocess.check_output(["readelf", "-n", binary], text=True)
    build_id = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
    yield side_band(10, struct.pack("<IIQQQI20sII", PID, PID, CODE, binary.stat().st_size, 0,
                                    len(build_id), build_id, 5, 2), str(binary), 2 | 1 << 14)
    for start in range(DATA, DATA + 2 * MAPPINGS * MAPPING_BYTES, 2 * MAPPING_BYTES):
        yield side_band(10, struct.pack("<IIQQQ24xII", PID, PID, start, MAPPING_BYTES, 0, 3, 2),
                        "//anon", 2 | 1 << 13)


def samples(binary: Path, count: int, with_callers: bool) -> Iterator[bytes]:
    dice = random.Random(1)
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", binary], text=True)
    moves, returns = ([CODE + int(address, 16) for address in re.findall(pattern, listing)]
                      for pattern in (r"(\w+):\tmov .*\(%r[a-d]x", r"\tcall .*\n *(\w+):"))
    paths = [dice.choices(returns, k=dice.randint(3, 12)) for _ in range(200)]
    code = [(ip, dice.choice((LOAD, LOAD, STORE)), dice.choices(range(MAPPINGS), k=2),
             dice.choices(paths, k=2)) for ip in dice.choices(moves, k=INSTRUCTIONS)]
    popularity = list(itertools.accumulate(1 / rank for rank in range(1, INSTRUCTIONS + 1)))
    for ring in range(count // SAMPLES_A_RING):
        turn, cpu = divmod(ring, CPUS)
        tid = PID + cpu + CPUS * dice.randrange(THREADS // CPUS)
        chosen = dice.choices(code, cum_weights=popularity, k=SAMPLES_A_RING)
        for tick, (ip, identifier, mappings, callers) in enumerate(chosen, turn * SAMPLES_A_RING):
            place = (2 * dice.choice(mappings) + dice.random()) * MAPPING_BYTES
            offset = int(place) & ~7
            body = struct.pack("<QQIIQQQQ", identifier, ip, PID, tid,
                               10**9 + int((tick + dice.random()) * INTERVAL_NS), DATA + offset,
                               cpu, dice.randrange(5000, 20000))
            if with_callers:
                chain = [USER_CONTEXT, ip, *dice.choice(callers)]
                body += struct.pack(f"<{1 + len(chain)}Q", len(chain), *chain)
            weight = dice.randrange(30, 400) if identifier == LOAD else 0
            yield record(9, body + struct.pack("<QQQ", weight, dice.choice(SOURCES[identifier]),
                                               (1 << 32) + offset), 2 | 1 << 14)
        if cpu == CPUS - 1:
            yield record(68, b"", 0)


def write(path: Path, binary: Path, count: int, with_callers: bool) -> None:
    """In perf's pipe form. `binary` is position-independent, and has a build id."""
    with path.open("wb") as file:
        file.writelines(preamble(binary, FIELDS | (CALLCHAIN if with_callers else 0)))
        file.writelines(samples(binary, count, with_callers))
