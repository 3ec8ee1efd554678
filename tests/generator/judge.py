"""Holds loadstone's names against the truth.

A name that is true but coarse is right: `[heap]`, a member's own type, a base class, or a path that
stops early. Anything else is wrong, such as `char` for a struct's bytes.
"""

import re
from dataclasses import dataclass

from model import Part, Phase, Program, Record, Scalar, Type
from truth import Period, Range, Truth

PAGE_BYTES = 4096
WIDEST_ACCESS_BYTES = 16  # the programs are built without AVX
WATCHED_WORD_BYTES = 8  # a watch's `nearby` address is the first of these
GENERATED_MEMBER = re.compile(r"\bf\d+\b")
# The members that lead from a library's node, pair or cell to the element in it.
HOLDING_MEMBERS = {"_M_storage", "_M_impl", "__data", "__data|__align", "second", "value", "data",
                   "vals", "1"}
# Names for memory as a whole, by the storage that they are true of. TLS lies in any of these.
MAPPINGS = {"stack": r"\[stack.*", "heap": r"\[heap\]|\[anon\]",
            "global": r"program \(.*|\[anon\]", "tls": r"\[stack.*|\[anon\]|\[heap\]"}
# The other pointers by which a program knows its blocks: in loops, helpers and makers.
PASSING = r"all|p\d*|one|each|leaf|bytes|block|first|made|out\b.*|owner\.kept|O\d+::data"
SYNONYMS = {"unsignedint": "unsigned", "char_type": "char", "value_type": "char"}


@dataclass(frozen=True)
class Sample:
    time_ns: int
    addr: int | None
    addr_quality: str | None
    width: int | None
    object_id: int | None
    object_kind: str | None
    object: str | None
    variable: str | None
    type: str | None
    field: str | None
    function: str | None
    line: int | None


@dataclass(frozen=True)
class Verdict:
    kind: str  # of the data
    part: Part | None
    named: bool  # it has a variable, a site or a type
    typed: bool
    fault: str  # empty unless it is wrong
    held: bool = False  # it has the very variable that holds its heap block


def plain(name: str) -> str:
    """A type's name without what compilers spell differently."""
    name = re.sub(r"\b(struct|class|union) |\bprogram::| ", "", name)
    return SYNONYMS.get(name, name)


def is_called(known: Type, name: str) -> bool:
    inside = known.inside if isinstance(known, Scalar) else ""
    return plain(known.name) == name or bool(inside and re.fullmatch(inside, name))


def holds(part: Part, name: str) -> bool:
    return bool(part.holders and re.fullmatch(part.holders, name))


def is_a(known: Type, name: str) -> bool:
    bases = [each.type for each in known.members if not each.name] \
        if isinstance(known, Record) else []
    return is_called(known, name) or any(is_a(base, name) for base in bases)


def is_holder(part: Part, variable: str | None) -> bool:
    """A container also stands for the blocks that its elements point to."""
    holder = part.holder or part.variable
    return variable == holder or bool(variable and (part.holders or part.beside) and
                                      variable.replace("[]", "") == part.variable)


def is_variable(part: Part, variable: str | None) -> bool:
    if not variable or part.storage != "heap" or is_holder(part, variable):
        return True
    return part.holder != "table" and bool(
        re.fullmatch(PASSING, variable) or
        part.kind == "payload" and re.fullmatch(rf"{part.variable}\.f\d+", variable) or
        part.kind == "linked" and re.fullmatch(r"(p|table\[\])\.f\d+", variable))


class Judge:
    def __init__(self, program: Program, truth: Truth, source: str) -> None:
        self.program, self.truth, self.source = program, truth, source
        self.exact = source == "faults"  # other addresses are themselves under test
        self.records = {record.name for record in program.records}
        self.variables = {part.variable for phase in program.phases for part in phase.parts
                          if part.storage != "heap" and part.kind not in ("alloca", "pool")}

    def is_path(self, whole: Type, offset: int, path: list[str]) -> bool:
        if not path or isinstance(whole, Scalar):
            return not path or isinstance(whole, Scalar) and bool(whole.inside)
        return any(self.is_path(member.type, inner, path) if not member.name else
                   member.name in path[0].split("|") and self.is_path(member.type, inner, path[1:])
                   for member, inner in self.truth.members_at(whole, offset))

    def is_true(self, part: Part, offset: int, name: str, field: str | None) -> bool:
        path = field.removesuffix("|...").split(".") if field else []
        if any(is_called(whole, name) and self.is_path(whole, inner, path)
               for whole, inner in self.truth.types_at(part.type, offset)):
            return True
        while path and path[0] in HOLDING_MEMBERS:
            path = path[1:]
        return holds(part, name) and self.is_path(part.type, offset, path)

    def names_mapping(self, sample: Sample) -> bool:
        return not sample.object or any(re.fullmatch(each, sample.object)
                                        for each in MAPPINGS.values())

    def is_object(self, part: Part, sample: Sample) -> bool:
        name = sample.object or ""
        if self.names_mapping(sample):
            return not name or bool(re.fullmatch(MAPPINGS[part.storage], name))
        if part.storage != "heap":
            return sample.object_kind == part.storage and part.kind != "alloca" and \
                bool(re.search(rf"\b{part.variable}(\.\d+)?$", name))
        site = re.search(rf"\({self.program.file_name}:(\d+)\)( via .*)?$", name)
        return bool(site and self.program.lines[int(site[1]) - 1].endswith(
            (f"// allocates {part.variable}", "// allocates anything")))

    def is_generated(self, sample: Sample) -> bool:
        return plain(sample.type or "") in self.records or \
            bool(GENERATED_MEMBER.search(sample.field or ""))

    def is_touched(self, phase: Phase, sample: Sample) -> bool:
        name = plain(sample.type or "")
        steps = [GENERATED_MEMBER.findall(step) for step in (sample.field or "").split(".")]
        return (name not in self.records or name in phase.touched) and \
            all(phase.touched.intersection(names) for names in steps if names)

    def reaches_touched(self, phase: Phase, whole: Type, offset: int) -> bool:
        return isinstance(whole, Scalar) or any(
            member.name in phase.touched and self.reaches_touched(phase, member.type, inner)
            for member, inner in self.truth.members_at(whole, offset))

    def is_made(self, phase: Phase, place: Range, sample: Sample, address: int) -> bool:
        """Whether the loop makes such an access. To reach a bit field, or to fill a vector
        register, the compiler may start one in a field that the source does not use."""
        return not place.part.idle and (self.is_touched(phase, sample) or any(
            self.reaches_touched(phase, place.part.type, self.truth.element_offset(place, byte))
            for byte in range(address + 1, address + (sample.width or 0))))

    def is_true_of_access(self, period: Period, place: Range, sample: Sample, address: int) -> bool:
        """An access that runs into the next page faults there, past the field that it starts in."""
        starts = [address]
        if self.exact and address % PAGE_BYTES == 0 and self.is_touched(period.phase, sample):
            starts += range(max(address - WIDEST_ACCESS_BYTES + 1, place.start), address)
        if self.source == "watch" and sample.addr_quality == "nearby":
            starts += range(address + 1, address + WATCHED_WORD_BYTES)
        return any(self.is_true(place.part, self.truth.element_offset(place, start),
                                plain(sample.type or ""), sample.field) for start in starts)

    def in_range(self, period: Period, place: Range, sample: Sample, address: int) -> Verdict:
        part, offset = place.part, self.truth.element_offset(place, address)
        is_suspect = not self.exact and sample.time_ns >= period.begin_ns
        named = bool(sample.type) or not self.names_mapping(sample)
        fault = ""
        if not self.is_object(part, sample):
            fault = "object"
        elif not is_variable(part, sample.variable):
            fault = f"variable {sample.variable}"
        elif sample.type and not self.is_true_of_access(period, place, sample, address):
            fault = "field" if self.is_true(part, offset, plain(sample.type), None) else "type"
        elif is_suspect and named and not self.is_made(period.phase, place, sample, address):
            fault = "untouched"
        if fault:
            fault += f": it is {part.variable}, {part.type.name}"
            fault += self.truth.spell(part.type, offset)
        return Verdict(part.kind, part, named, bool(sample.type), fault,
                       part.storage == "heap" and is_holder(part, sample.variable))

    def sample(self, sample: Sample) -> Verdict | None:
        """None if the generator knows nothing of it, as for the loader's data or a loop counter."""
        period = self.truth.period_at(sample.time_ns)
        if not period:
            return None
        place = period.range_at(sample.addr) if sample.addr is not None else None
        if place and sample.addr is not None and sample.time_ns >= place.since_ns:
            return self.in_range(period, place, sample, sample.addr)
        names_variable = (sample.object or "").split("::")[-1] in self.variables
        if sample.time_ns < period.begin_ns or not (self.is_generated(sample) or names_variable):
            return None
        # While a loop runs, all data of a generated type is in some range.
        if sample.addr is not None and sample.addr_quality != "nearby":
            fault = "outside: no generated data is there"
        else:
            fault = "" if self.is_touched(period.phase, sample) else "untouched: not by this loop"
        return Verdict(period.phase.parts[-1].kind, None, True, bool(sample.type), fault)

    def first_names(self, shown_type: str | None, shown_field: str | None,
                    judged: list[tuple[Sample, Verdict]]) -> str:
        """What is wrong with a row of the report, given its object's samples. Else empty.

        The type must be that of a whole element: a class is not the mutex inside it.
        """
        parts = {verdict.part for _, verdict in judged if verdict.part}
        parts |= {other for phase in self.program.phases for other in phase.parts
                  if any(other.variable == part.variable for part in parts)}
        name = plain(shown_type or "")
        if name and not any(is_a(part.type, name) or holds(part, name) or
                            part.beside and re.fullmatch(part.beside, name) for part in parts):
            return "first type: it is " + " or ".join(sorted({part.type.name for part in parts}))
        faults = [verdict.fault for sample, verdict in judged
                  if shown_field and sample.field == shown_field]
        return "first field: most of its samples are wrong" \
            if 2 * sum(map(bool, faults)) > len(faults) else ""
