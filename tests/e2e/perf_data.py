"""Builds perf.data files for the hardware and the faults that no real capture has."""

import struct
from dataclasses import dataclass
from pathlib import Path

from harness import Capture, run

IP, TID, TIME, ADDR, CALLCHAIN, CPU, PERIOD, RAW = (1 << bit for bit in (0, 1, 2, 3, 5, 7, 8, 10))
WEIGHT, DATA_SRC, IDENTIFIER, PHYS_ADDR, WEIGHT_STRUCT = (1 << bit for bit in (14, 15, 16, 19, 24))
BASIC = IDENTIFIER | IP | TID | TIME | ADDR | CPU | PERIOD
SECOND = 10**9
PID = 4242


def imported(source, *arguments, output="test.db", **options):
    """Imports a path, or bytes by way of a file."""
    if isinstance(source, bytes):
        Path("perf.data").write_bytes(source)
        source = "perf.data"
    return Capture(output, run("import", source, "-o", output, *arguments, **options))


def padded(data, alignment=8):
    return data + bytes(-len(data) % alignment)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


ROUND = record(68)


def text(string):
    data = padded(string.encode() + b"\0", 64)
    return struct.pack("<I", len(data)) + data


@dataclass
class Event:
    name: str = "minor-faults"
    type: int = 1
    config: int = 5
    fields: int = BASIC
    period: int = 1
    precise: int = 0
    id: int = 1
    size: int = 128
    by_frequency: bool = False  # then `period` is in Hz

    def attr(self):
        sample_id_all, mmap_data = 1 << 18, 1 << 17
        flags = sample_id_all | mmap_data | self.precise << 15 | self.by_frequency << 10
        return struct.pack("<IIQQQQQ", self.type, self.size, self.config, self.period, self.fields,
                           0, flags).ljust(self.size, b"\0")

    def sample(self, time, addr=0, ip=0x401000, tid=PID, cpu=0, period=None, raw=b"", weight=0,
               data_src=0, phys=0, chain=()):
        body = struct.pack("<QQIIQQQQ", self.id, ip, PID, tid, time, addr, cpu,
                           period or self.period)
        if self.fields & CALLCHAIN:
            body += struct.pack(f"<{1 + len(chain)}Q", len(chain), *chain)
        if self.fields & RAW:
            body += struct.pack("<I", len(raw)) + raw
        for field, value in ((WEIGHT | WEIGHT_STRUCT, weight), (DATA_SRC, data_src),
                             (PHYS_ADDR, phys)):
            if self.fields & field:
                body += struct.pack("<Q", value)
        return record(9, body, misc=2)

    def side_band(self, kind, time, body, misc=2):
        return record(kind, padded(body) + struct.pack("<IIQQQ", PID, PID, time, 0, self.id), misc)

    def comm(self, time, name):
        return self.side_band(3, time, struct.pack("<II", PID, PID) + name.encode() + b"\0")

    def fork(self, time, tid):
        return self.side_band(7, time, struct.pack("<IIIIQ", PID, PID, tid, PID, time))

    def mmap(self, time, start, size, path, prot=3):
        place = struct.pack("<IIQQQ24xII", PID, PID, start, size, 0, prot, 2)
        return self.side_band(10, time, place + path.encode() + b"\0",
                              misc=2 | (0 if prot & 4 else 1 << 13))


def machine(events, cpuid="GenuineIntel,6,85,4", host="there", nodes=None):
    """The features of a header. `nodes` maps ids to (CPU list, bitmap of 128 MiB blocks)."""
    pmus = {1: "software", 4: "cpu", 11: "ibs_op"}
    features = {
        3: text(host), 6: text("x86_64"), 7: struct.pack("<II", 8, 8), 9: text(cpuid),
        12: struct.pack("<II", len(events), events[0].size) + b"".join(
            event.attr() + struct.pack("<I", 1) + text(event.name) + struct.pack("<Q", event.id)
            for event in events),
        16: struct.pack("<I", len(pmus)) + b"".join(
            struct.pack("<I", number) + text(name) for number, name in pmus.items()),
    }
    if nodes:
        features[14] = struct.pack("<I", len(nodes)) + b"".join(
            struct.pack("<IQQ", node, 1 << 20, 0) + text(cpus) for node, (cpus, _) in nodes.items())
        features[22] = struct.pack("<QQQ", 1, 128 << 20, len(nodes)) + b"".join(
            struct.pack("<QQQQ", node, 64, 64, blocks) for node, (_, blocks) in nodes.items())
    return features


def build_id(path, hex_id):
    raw = bytes.fromhex(hex_id)
    name = padded(path.encode() + b"\0", 64)
    return record(67, struct.pack("<i20sB3x", -1, raw, len(raw)) + name, misc=2 | 1 << 15)


def file_form(events, records, features=None):
    features = dict(sorted((machine(events) if features is None else features).items()))
    ids = b"".join(struct.pack("<Q", event.id) for event in events)
    attrs = b"".join(event.attr() + struct.pack("<QQ", 104 + 8 * index, 8)
                     for index, event in enumerate(events))
    data = b"".join(records)
    data_at = 104 + len(ids) + len(attrs)
    table, at = b"", data_at + len(data) + 16 * len(features)
    for section in features.values():
        table += struct.pack("<QQ", at, len(section))
        at += len(section)
    header = struct.pack("<8sQQQQQQ16x", b"PERFILE2", 104, events[0].size + 16, 104 + len(ids),
                         len(attrs), data_at, len(data))
    bitmap = sum(1 << number for number in features).to_bytes(32, "little")
    return header + bitmap + ids + attrs + data + table + b"".join(features.values())


def pipe_form(events, records, features=None):
    features = machine(events) if features is None else features
    return b"".join([
        struct.pack("<8sQ", b"PERFILE2", 16),
        *(record(64, event.attr() + struct.pack("<Q", event.id)) for event in events),
        *(record(80, struct.pack("<Q", number) + section) for number, section in features.items()),
        *records])


def zstd_frame(blocks, window_log=17):
    """A frame that stays open, as perf's do. A block is bytes, or (byte, count) for a run."""
    frame = struct.pack("<IBB", 0xFD2FB528, 0, window_log - 10 << 3)
    for block in blocks:
        is_run = isinstance(block, tuple)
        size, content = (block[1], bytes(block[:1])) if is_run else (len(block), block)
        frame += (size << 3 | is_run << 1).to_bytes(3, "little") + content
    return frame


def compressed(frame, kind=81, piece_bytes=60000):
    pieces = (frame[at:at + piece_bytes] for at in range(0, len(frame), piece_bytes))
    return [record(kind, piece if kind == 81 else padded(struct.pack("<Q", len(piece)) + piece))
            for piece in pieces]
