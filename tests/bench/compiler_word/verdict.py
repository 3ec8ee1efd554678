"""Holds loadstone's name for a sample against the compiler's."""

from dataclasses import dataclass

from claims import Claim, Field
from layouts import BYTE, Layouts, Member, Record, Scalar
from program import Word

AGREE, DIFFER, UNDECIDED, UNNAMED = "agree", "differ", "undecided", "unnamed"


@dataclass(frozen=True)
class Name:
    """loadstone's. Without a field, the offset and the size are None."""

    type: str
    field: str | None
    offset: int | None
    size: int | None


@dataclass(frozen=True)
class Verdict:
    outcome: str
    reason: str
    theirs: str = ""


def spell(claim: Field | Scalar) -> str:
    if isinstance(claim, Scalar):
        return f"{claim.kind} of {claim.size} bytes"
    return claim.records[0].spell(claim.records[0].fold(claim.offset))


def parts_in(record: Record, span: range) -> list[Member]:
    return [part for part in record.parts
            if part.offset < span.stop and span.start < part.offset + max(part.size, 1)]


def parts_at(record: Record, offset: int) -> list[Member]:
    return parts_in(record, range(record.fold(offset), record.fold(offset) + 1))


def starts_of(outer: Record, inner: Record) -> list[int]:
    return [part.offset for part in outer.parts if isinstance(part.type, Record)
            and (part.type.name, part.type.size) == (inner.name, inner.size)]


def is_one_place(ours: Record, span: range, theirs: Record, offset: int) -> bool:
    """Either struct may be a member or a base of the other."""
    return (any(start + offset in span for start in starts_of(ours, theirs))
            or any(offset - start in span for start in starts_of(theirs, ours)))


def judge_scalar(ours: Scalar, claim: Field | Scalar) -> tuple[str, str]:
    if isinstance(claim, Field):
        if any(part.type == ours for record in claim.records
               for part in parts_at(record, claim.offset)):
            return AGREE, "on the field's own type, where ours has no struct"
        return DIFFER, "ours is a scalar that the field is not"
    if ours == claim:
        return AGREE, "on the kind and size of a scalar"
    if claim == BYTE:
        return UNDECIDED, "the compiler's tag allows any type"
    return DIFFER, "another scalar"


def judge_record(ours: Record, name: Name, claim: Field | Scalar) -> tuple[str, str]:
    start = name.offset or 0
    span = range(start, start + max(ours.size if name.size is None else name.size, 1))
    if name.size == 0:
        span = range(start, start + max(part.size for part in ours.parts if part.offset == start))
    parts = parts_in(ours, span)
    leaves = set((name.field or "").removesuffix("|...").rpartition(".")[2].split("|")) - {""}
    if name.field and not leaves.intersection(part.name for part in parts):
        return DIFFER, "our struct has no such field there"
    if isinstance(claim, Scalar):
        if claim == BYTE or any(part.type in (claim, BYTE) for part in parts):
            return UNDECIDED, "the compiler names only a scalar, which our field may be"
        return DIFFER, "a scalar that our field is not"
    if any(is_one_place(ours, span, each, each.fold(claim.offset)) for each in claim.records):
        if len({part.offset for part in parts if part.offset in span}) > 1:
            return AGREE, "on a union or a struct that holds the field"
        return AGREE, f"on struct and field, by the {claim.evidence}"
    theirs = claim.records[0]
    if starts_of(ours, theirs) or starts_of(theirs, ours):
        return DIFFER, "another field"
    if leaves.intersection(part.name for part in parts_at(theirs, claim.offset)):
        return DIFFER, "another struct's field of the same name"
    return DIFFER, "another struct"


def judge_claim(ours: Record | Scalar | None, name: Name, claim: Claim) -> Verdict:
    if isinstance(claim, str):
        return Verdict(UNDECIDED, claim)
    if not ours:
        return Verdict(UNDECIDED, "our type is not in the compiled sources")
    if isinstance(ours, Scalar):
        return Verdict(*judge_scalar(ours, claim), spell(claim))
    return Verdict(*judge_record(ours, name, claim), spell(claim))


def judge(layouts: Layouts, name: Name | None, word: Word) -> Verdict:
    if not name:
        known = [claim for claim in word.claims if isinstance(claim, Field)]
        if known:
            return Verdict(UNNAMED, "the compiler names a field", spell(known[0]))
        return Verdict(UNNAMED, "the compiler names no field either")
    bare = name.type.removeprefix("struct ").removeprefix("class ").removeprefix("union ")
    ours = layouts.find(bare.removeprefix("enum "), word.unit)
    verdicts = [judge_claim(ours, name, claim) for claim in word.claims]
    outcomes = {verdict.outcome for verdict in verdicts}
    if DIFFER in outcomes and len(outcomes) > 1:
        return Verdict(UNDECIDED, "one instruction stands for different accesses")
    return min(verdicts, key=lambda verdict: verdict.outcome != AGREE)
