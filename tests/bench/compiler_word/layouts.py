"""The program's types, from the compiler's own metadata and not from loadstone's reading."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from unit import Node, Unit

RECORDS = {"DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"}
# libstdc++ keeps a container's element in bytes, and only the template argument has its type.
RAW_STORAGE = ("__aligned_membuf<", "__aligned_buffer<")
POINTERS = {"DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type"}


@dataclass(frozen=True)
class Scalar:
    kind: str  # pointer, float or integer
    size: int


POINTER = Scalar("pointer", 8)
BYTE = Scalar("integer", 1)


@dataclass(frozen=True)
class Member:
    """For an array, `type` is that of an element and `size` that of them all."""

    name: str
    offset: int
    size: int
    type: "Record | Scalar"


@dataclass(eq=False)
class Record:
    name: str
    size: int
    is_union: bool
    members: list[Member] = field(default_factory=list)

    @functools.cached_property
    def parts(self) -> list[Member]:
        """Itself and all that is nested in it. An array stands as its first element."""
        parts = [Member("", 0, self.size, self)]
        for member in self.members:
            parts.append(member)
            if isinstance(member.type, Record):
                parts += [Member(part.name, member.offset + part.offset, part.size, part.type)
                          for part in member.type.parts[1:]]
        return parts

    def fold(self, offset: int) -> int:
        """The same place in the first element of each array on the way to it."""
        for member in reversed([] if self.is_union else self.members):
            if member.offset <= offset and member.type.size:
                inner = (offset - member.offset) % member.type.size
                return member.offset + (member.type.fold(inner)
                                        if isinstance(member.type, Record) else inner)
        return offset

    def spell(self, offset: int) -> str:
        names = [part.name for part in self.parts
                 if part.name and part.offset <= offset < part.offset + max(part.size, 1)]
        return f"{self.name}.{names[0]}" if names else f"{self.name}+{offset}"


def without_arguments(name: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name


def stem(name: str) -> str:
    """Without scopes and template arguments, which LLVM's own struct types spell otherwise."""
    return without_arguments(name).rpartition("::")[2]


class Layouts:
    """Finds types by name, first in one unit and then in any."""

    def __init__(self, units: list[Unit]) -> None:
        self.units = units
        self.indexes: dict[Unit, dict[str, str]] = {}
        self.stems: dict[Unit, dict[str, list[str]]] = {}
        self.records: dict[tuple[Unit, str], Record] = {}

    def find(self, name: str, home: Unit) -> Record | Scalar | None:
        """By its qualified name or, in C++, its mangled one."""
        if name.endswith(("*", "&")) or name.endswith(")") and "(*" in name:
            return POINTER
        for unit in [home, *self.units]:
            if name in self.index(unit):
                return self.resolve(unit, self.index(unit)[name])
        return None

    def with_stem(self, wanted: str, unit: Unit) -> list[Record]:
        if unit not in self.stems:
            self.stems[unit] = {}
            for name, reference in self.index(unit).items():
                self.stems[unit].setdefault(stem(name), []).append(reference)
        found = [self.resolve(unit, each) for each in self.stems[unit].get(wanted, [])]
        return [each for each in found if isinstance(each, Record) and stem(each.name) == wanted]

    def anonymous(self, unit: Unit) -> Iterator[Record]:
        for reference in self.index(unit).values():
            target = unit.node(unit.node(reference).get("baseType"))
            if target.get("tag") == "DW_TAG_structure_type" and "name" not in target:
                if isinstance(record := self.resolve(unit, reference), Record):
                    yield record

    def index(self, unit: Unit) -> dict[str, str]:
        if unit not in self.indexes:
            self.indexes[unit] = dict(self.names(unit))
        return self.indexes[unit]

    def names(self, unit: Unit) -> Iterator[tuple[str, str]]:
        # Later entries win, so a struct comes before a typedef of its name.
        for wanted in ["!DIDerivedType(tag: DW_TAG_typedef", "!DIBasicType", "!DICompositeType"]:
            for reference, text in unit.metadata.items():
                if text.startswith(wanted) and "DIFlagFwdDecl" not in text:
                    node = unit.node(reference)
                    for name in (qualified_name(unit, node), node.get("identifier")):
                        if name:
                            yield name, reference

    def resolve(self, unit: Unit, reference: str | None, alias: str = "") -> Record | Scalar | None:
        """Looks through typedefs, qualifiers and arrays."""
        node = unit.node(reference)
        tag, size = node.get("tag"), int(node.get("size", 0)) // 8
        if not reference or not node:
            return None
        if tag in POINTERS:
            return POINTER
        if tag in RECORDS:
            return self.record(unit, reference, alias)
        if "baseType" in node:
            name = qualified_name(unit, node) if tag == "DW_TAG_typedef" else alias
            return self.resolve(unit, node["baseType"], name)
        return Scalar("float" if "float" in node.get("encoding", "") else "integer", size)

    def record(self, unit: Unit, reference: str, alias: str) -> Record:
        if (unit, reference) in self.records:
            return self.records[unit, reference]
        node = unit.node(reference)
        record = self.records[unit, reference] = Record(
            qualified_name(unit, node) or alias, int(node.get("size", 0)) // 8,
            node["tag"] == "DW_TAG_union_type")
        for member in map(unit.node, unit.items(node.get("elements"))):
            flags = member.get("flags", "")
            if (member.get("tag") not in ("DW_TAG_member", "DW_TAG_inheritance")
                    or "Static" in flags or "Virtual" in flags):
                continue
            held = self.resolve(unit, member.get("baseType"))
            # An empty base or member shares its offset with one that holds data.
            if held and (isinstance(held, Scalar) or held.members):
                size = (int(member.get("size", 0)) + 7) // 8 or held.size
                record.members.append(Member(member.get("name", "").partition("$")[0],
                                             int(member.get("offset", 0)) // 8, size, held))
        if node.get("name", "").startswith(RAW_STORAGE):
            argument = unit.node(unit.items(node.get("templateParams"))[0])
            if held := self.resolve(unit, argument.get("type")):
                record.members.append(Member("", 0, record.size, held))
        record.members.sort(key=lambda member: member.offset)
        return record


def qualified_name(unit: Unit, node: Node) -> str:
    name = node.get("name", "")
    while name and (node := unit.node(node.get("scope"))):
        name = f"{node['name']}::{name}" if "name" in node else name
    return name
