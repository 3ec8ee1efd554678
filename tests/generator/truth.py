"""What one run of a generated program said of itself through truth.c. Nothing is loadstone's."""

import bisect
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from model import Member, Part, Phase, Program, Record, Type

NOTE_SIZE, NOTE_MEMBER, NOTE_PART, NOTE_BEGIN, NOTE_END = range(5)


@dataclass(frozen=True)
class Range:
    start: int
    size: int
    since_ns: int
    part: Part


@dataclass
class Period:
    """A phase as it ran: its ranges are shown, and then its loop runs from begin_ns to end_ns."""
    phase: Phase
    begin_ns: int
    end_ns: int = 0
    ranges: list[Range] = field(default_factory=list)

    def range_at(self, address: int) -> Range | None:
        index = bisect.bisect_right(self.ranges, address, key=lambda each: each.start)
        found = self.ranges[index - 1] if index else None
        return found if found and address < found.start + found.size else None


class Truth:
    def __init__(self, program: Program, path: Path) -> None:
        self.sizes: dict[int, int] = {}  # by record
        self.places: dict[int, tuple[int, int]] = {}  # by member: offset, and one element's size
        self.periods: list[Period] = []
        phases = {phase.id: phase for phase in program.phases}
        parts = {part.id: part for phase in program.phases for part in phase.parts}
        ranges = []
        for note, key, place, size, time_ns in struct.iter_unpack("5Q", path.read_bytes()):
            if note == NOTE_SIZE:
                self.sizes[key] = size
            elif note == NOTE_MEMBER:
                self.places[key] = place, size
            elif note == NOTE_PART:
                ranges.append(Range(place, size, time_ns, parts[key]))
            elif note == NOTE_BEGIN:
                ranges.sort(key=lambda each: each.start)
                self.periods.append(Period(phases[key], time_ns, ranges=ranges))
                ranges = []
            else:
                self.periods[-1].end_ns = time_ns

    def period_at(self, time_ns: int) -> Period | None:
        """The phase that is running or being set up."""
        return next((each for each in self.periods if time_ns <= each.end_ns), None)

    def members_at(self, whole: Type, offset: int) -> Iterator[tuple[Member, int]]:
        """The members that cover an offset, each with the offset within its own element."""
        for member in whole.members if isinstance(whole, Record) else []:
            start, size = self.places[member.id]
            extent = size
            for length in member.lengths:
                extent *= length or 1 << 40
            if start <= offset < start + extent:
                yield member, (offset - start) % size

    def types_at(self, whole: Type, offset: int) -> Iterator[tuple[Type, int]]:
        """Every type that covers an offset, from the outside in."""
        yield whole, offset
        for member, inner in self.members_at(whole, offset):
            yield from self.types_at(member.type, inner)

    def element_offset(self, place: Range, address: int) -> int:
        whole, offset = place.part.type, address - place.start
        if not isinstance(whole, Record):
            return 0
        return offset if whole.is_flexible else offset % self.sizes[whole.id]

    def spell(self, whole: Type, offset: int) -> str:
        """The true field, for a message."""
        for member, inner in self.members_at(whole, offset):
            return re.sub(r"^\.\.", ".", f".{member.name}{self.spell(member.type, inner)}")
        return ""
