"""What the compiler says that a machine instruction accesses."""

import re
from dataclasses import dataclass

from layouts import BYTE, POINTER, Layouts, Record, Scalar, stem
from unit import NAME, Unit, split_list

TBAA_SCALARS = {
    "bool": BYTE, "_Bool": BYTE, "short": Scalar("integer", 2), "int": Scalar("integer", 4),
    "long": Scalar("integer", 8), "long long": Scalar("integer", 8), "float": Scalar("float", 4),
    "double": Scalar("float", 8), "any pointer": POINTER, "vtable pointer": POINTER,
}
# Pointers whose type says nothing of what they are cast to. The optimiser spells a larger struct as
# the next element of a smaller one, and gives variables that share a slot the type of one of them.
MISLEADING = re.compile(rf"getelementptr inbounds %{NAME}, [^,]*, i64 [1-9]|alloca ")
FLOAT_SIZES = {"half": 2, "float": 4, "double": 8, "x86_fp80": 16, "fp128": 16}


@dataclass(frozen=True)
class Field:
    """A place in one of these structs."""

    records: tuple[Record, ...]
    offset: int
    evidence: str


# Text says why there is no claim.
Claim = Field | Scalar | str


def size_and_alignment(unit: Unit, ir_type: str) -> tuple[int, int]:
    if ir_type.endswith("*") or ir_type == "ptr":
        return 8, 8
    if array := re.fullmatch(r"([\[<])(\d+) x (.*)[]>]", ir_type):
        size, alignment = size_and_alignment(unit, array[3])
        size *= int(array[2])
        return size, alignment if array[1] == "[" else size
    if members := members_of(unit, ir_type):
        alignment = max(alignment for _, _, alignment in members)
        end = members[-1][1] + size_and_alignment(unit, members[-1][0])[0]
        return -(-end // alignment) * alignment, alignment
    if re.fullmatch(r"i\d+", ir_type):
        size = 1 << max(int(ir_type[1:]) - 1 >> 3, 0).bit_length()
        return size, size
    return FLOAT_SIZES.get(ir_type, 0), FLOAT_SIZES.get(ir_type, 1)


def members_of(unit: Unit, ir_type: str) -> list[tuple[str, int, int]]:
    """The type, offset and alignment of each."""
    body = re.fullmatch(r"(<?)\{(.*)\}>?", unit.structs.get(ir_type, ir_type))
    members, offset = [], 0
    for member in split_list(body[2]) if body else []:
        size, alignment = size_and_alignment(unit, member)
        alignment = 1 if body and body[1] else alignment
        offset = -(-offset // alignment) * alignment
        members.append((member, offset, alignment))
        offset += size
    return members


class Reader:
    """Reads the memory operands of one function."""

    def __init__(self, layouts: Layouts, unit: Unit, function: str) -> None:
        self.layouts, self.unit, self.pointers = layouts, unit, unit.pointers(function)

    def claims(self, instruction: str) -> list[Claim]:
        """There are several if the instruction was merged from several, or loads and stores."""
        operands = split_list(instruction.partition(" :: ")[2])
        return [self.claim(operand) for operand in operands] or ["the compiler has no tag"]

    def claim(self, operand: str) -> Claim:
        if re.search(r" %(fixed-)?stack\.\d+[,)]", operand):
            return "a spilled register or an argument"
        pointer = re.search(rf"%ir\.({NAME})", operand)
        shift = int(found[1]) if (found := re.search(r" \+ (\d+)[,)]", operand)) else 0
        tag = self.unit.items(found[1]) if (found := re.search(r"!tbaa (!\d+)", operand)) else []
        base, access = [self.unit.items(each)[0].strip('!"') for each in tag[:2]] or ["", ""]
        if base != access and (records := self.tagged(base, self.unit.items(tag[0]))):
            return Field(records, int(tag[2].split()[1]) + shift, "TBAA tag")
        by_address = self.by_address(pointer[1], shift) if pointer else None
        if by_address:
            return by_address
        if re.match(r"p\d+ |any p\d+ ", access):
            return POINTER
        if access == "omnipotent char":
            return BYTE if "(s8)" in operand else "the compiler's tag allows any type"
        return TBAA_SCALARS.get(access, "the compiler has no tag")

    def tagged(self, name: str, descriptor: list[str]) -> tuple[Record, ...]:
        """A C struct that only a typedef names has no name here, but its offsets are listed."""
        if name:
            record = self.layouts.find(name, self.unit)
            return (record,) if isinstance(record, Record) else ()
        offsets = [int(each.split()[1]) for each in descriptor[2::2]]
        return tuple(record for record in self.layouts.anonymous(self.unit)
                     if [member.offset for member in record.members] == offsets)

    def by_address(self, pointer: str, offset: int) -> Field | None:
        """Goes back to the struct that the address was computed from."""
        operation, _, rest = self.pointers.get(pointer, "").partition(" ")
        if operation == "bitcast":
            source = re.fullmatch(rf"(.*)\* %({NAME}) to .*", rest)
            if not source or MISLEADING.match(self.pointers.get(source[2], "")):
                return None
            return self.by_address(source[2], offset) or self.within(source[1], offset)
        # Loop optimisations make addresses of arbitrary types, which are not marked inbounds.
        if not rest.startswith("inbounds "):
            return None
        ir_type, base, *operands = split_list(re.sub(r"^inbounds (nuw )?", "", rest))
        indexes = [int(index) if re.fullmatch(r"-?\d+", index := each.split()[-1]) else None
                   for each in operands if each[0] != "!"]
        if ir_type == "i8" and len(indexes) == 1 and indexes[0] is not None:
            return self.by_address(base.rpartition("%")[2], offset + indexes[0])
        return self.along(ir_type, indexes[1:], offset)

    def along(self, ir_type: str, indexes: list[int | None], offset: int) -> Field | None:
        """The innermost struct with a name on a path of indexes. Arrays stand as one element."""
        steps = [(ir_type, 0)]
        for index in indexes:
            members = members_of(self.unit, ir_type)
            ir_type, at = (members[index or 0][:2] if members
                           else (ir_type[1:-1].partition(" x ")[2], 0))
            # An array of bytes may be the raw storage of a struct, whose field the index picks.
            if not members and ir_type == "i8":
                at = index or 0
            steps.append((ir_type, steps[-1][1] + at))
        # Which member stands for a union is the compiler's choice, not the program's.
        unions = [i for i, (each, _) in enumerate(steps) if each.lstrip('%"').startswith("union.")]
        for outer, start in reversed(steps[:unions[0] + 1] if unions else steps):
            if found := self.within(outer, steps[-1][1] - start + offset):
                return found
        return None

    def within(self, ir_type: str, offset: int) -> Field | None:
        name = re.fullmatch(r'%"?(?:struct|class|union)\.(.*?)(?:\.base)?(?:\.\d+)?"?', ir_type)
        size = size_and_alignment(self.unit, ir_type)[0]
        if not name or not 0 <= offset < size:
            return None
        # The name does not say which instance of a template it is.
        records = [each for each in self.layouts.with_stem(stem(name[1]), self.unit)
                   if each.members and (each.size == size or ".base" in ir_type)]
        return Field(tuple(records), offset, "address") if records else None
