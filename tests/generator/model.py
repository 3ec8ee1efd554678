"""What the generator knows of a program: its types, its data, and what each loop touches.

Every generated name is a letter and a number that is unique in the program: T1 is a type, f2 a
member and v3 a variable. Sizes, offsets and addresses come from the running program (truth.py).
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scalar:
    """A number, a pointer, or a library type whose inside the generator does not know."""
    name: str
    inside: str = ""  # for a library type, a pattern for the types that it is made of
    touch: str = ""  # for a library type, the statement that uses one, which is called {0}


@dataclass(eq=False)
class Member:
    id: int
    name: str  # empty for a base class
    type: Type
    lengths: tuple[int, ...] = ()  # of an array; (0,) for a flexible one
    bits: int = 0
    group: int = 0  # shared by the members of an anonymous union, or by a run of bit fields


@dataclass(eq=False)
class Record:
    id: int
    keyword: str
    members: list[Member]
    packed: bool = False

    @property
    def name(self) -> str:
        return f"T{self.id}"

    @property
    def is_flexible(self) -> bool:
        return self.members[-1].lengths == (0,)


Type = Scalar | Record


@dataclass(eq=False)
class Part:
    """Ranges of memory that have one owner and one element type."""
    id: int
    kind: str  # the row of the totals, such as "vector"
    type: Type
    storage: str  # global, tls, stack or heap
    variable: str  # what the source calls it. Lines that allocate it end with "// allocates NAME".
    holders: str = ""  # a pattern for the types that hold an element, such as a list's node
    beside: str = ""  # a pattern for the types of other blocks from the same line, such as buckets
    idle: bool = False  # it is only there to be mistaken for its neighbour
    holder: str = ""  # for heap blocks, the variable or member that keeps them, if not `variable`


@dataclass(eq=False)
class Phase:
    """One loop, and the data that is alive while it runs."""
    id: int
    shape: str = ""
    parts: list[Part] = field(default_factory=list)
    touched: set[str] = field(default_factory=set)  # names of types and members


class Program:
    """A program as it is written, and afterwards what is known of it."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.language: str = self.random.choices(["c", "c++", "rust"], [9, 7, 4])[0]
        self.holding = random.Random(-seed)  # chooses what holds a block, apart from all else
        self.compiler = ""
        self.flags: list[str] = []
        self.lines: list[str] = []
        self.records: list[Record] = []
        self.phases: list[Phase] = []
        self.last_id = 0

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def new_phase(self) -> Phase:
        self.phases.append(Phase(self.new_id()))
        return self.phases[-1]

    def new_part(self, phase: Phase, kind: str, element: Type, storage: str, variable: str = "",
                 holders: str = "") -> Part:
        number = self.new_id()
        phase.parts.append(Part(number, kind, element, storage, variable or f"v{number}", holders))
        return phase.parts[-1]

    @property
    def file_name(self) -> str:
        return "program." + {"c": "c", "c++": "cpp", "rust": "rs"}[self.language]


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def block(head: str, body: list[str]) -> list[str]:
    return [f"{head} {{".lstrip(), *indented(body), "}"]


def allocates(line: str, part: Part) -> str:
    return f"{line} // allocates {part.variable}"
