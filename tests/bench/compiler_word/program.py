"""Pairs the instructions of a binary with those of the machine IR."""

import bisect
import collections
import re
import subprocess
from dataclasses import dataclass

from claims import Claim, Reader
from layouts import Layouts
from unit import Unit

# An operand's segment, base, index and scale, and its displacement unless the linker fills it in.
Operand = tuple[str, str, str, int, int | None]

LOWEST_ADDRESS = 0x200000
MOST_COPIES = 3  # of a function that many units have
REGISTER = r"(?:[a-z-]+ )*\$(\w+)"
IR_OPERAND = re.compile(rf"\$(\w+), ([1248]), {REGISTER}, ([^,]+), \$(noreg|fs|gs)\b")
LABEL = re.compile(r"[0-9a-f]+ <(.*)> \(File Offset: 0x([0-9a-f]+)\):")
INTEL_OPERAND = re.compile(r"(?:([fg]s):)?\[([^]]*)\]|([dfg]s):(0x[0-9a-f]+)")


@dataclass(frozen=True)
class Word:
    """What the compiler says of one instruction, and the unit that says it."""

    claims: list[Claim]
    unit: Unit


def ir_operand(line: str) -> Operand | None:
    found = IR_OPERAND.search(line)
    if not found or re.search(r"\b(LEA\d|NOOP|DBG_|TLS_)", line):
        return None
    base, scale, index, shift, segment = (each.replace("noreg", "") for each in found.groups())
    fixed = re.fullmatch(r"-?\d+", shift) and abs(int(shift)) < LOWEST_ADDRESS
    return segment, base, index, int(scale), int(shift) if fixed and not segment else None


def binary_operand(text: str) -> Operand | None:
    found = INTEL_OPERAND.search(text)
    if not found or re.search(r"\b(lea|nop|stos|movs|scas|cmps) ", text):
        return None
    segment = found[1] or (found[3] or "").replace("ds", "")
    base, index, scale, shift = "", "", 1, 0
    for sign, term in re.findall(r"([-+]?)([^-+]+)", found[2] or found[4]):
        if "*" in term:
            index, scale = term[:-2], int(term[-1])
        elif term.startswith("0x"):
            shift = int(sign + term, 16)
        else:
            base = term
    fixed = base != "rip" and not segment and abs(shift) < LOWEST_ADDRESS
    return segment, base, index, scale, shift if fixed else None


class Binary:
    """
    Code keeps its order from the machine IR to the file. So in one function, the third use of
    [rax+8] is the same instruction in both, as long as both have equally many.
    """

    def __init__(self, path: str, layouts: Layouts) -> None:
        self.layouts = layouts
        self.starts: list[int] = []
        self.functions: list[tuple[str, list[str]]] = []
        self.words: dict[int, dict[int, Word]] = {}
        for line in subprocess.run(["objdump", "-dFw", "-Mintel", "--no-show-raw-insn", path],
                                   capture_output=True, text=True, check=True).stdout.splitlines():
            if label := LABEL.fullmatch(line):
                self.starts.append(int(label[2], 16))
                self.functions.append((label[1], []))
            elif ":\t" in line and self.functions:
                self.functions[-1][1].append(line)

    def word_at(self, file_offset: int) -> Word | None:
        """None for code that the wrapper did not compile."""
        number = max(bisect.bisect_right(self.starts, file_offset) - 1, 0)
        name, lines = self.functions[number]
        units = [unit for unit in self.layouts.units if name in unit.functions]
        if not units:
            return None
        if number not in self.words:
            self.words[number] = self.pair(name, lines, units)
        return self.words[number].get(file_offset - self.starts[number],
                                      Word(["no such instruction in the machine IR"], units[0]))

    def pair(self, name: str, lines: list[str], units: list[Unit]) -> dict[int, Word]:
        uses = collections.defaultdict(list)
        addresses = [int(line.partition(":")[0], 16) for line in lines]
        for address, line in zip(addresses, lines):
            if operand := binary_operand(line.partition("#")[0].partition("\t")[2]):
                uses[operand].append(address - addresses[0])
        # Static functions share names, and one source may be compiled twice: take the best fit.
        copies = [(unit, self.match(uses, unit.machine_code(name))) for unit in units]
        most = max(len(matched) for _, matched in copies)
        words: dict[int, Word] = {}
        for unit, matched in [copy for copy in copies if len(copy[1]) == most][:MOST_COPIES]:
            reader = Reader(self.layouts, unit, name)
            for offset, line in matched.items():
                words.setdefault(offset, Word([], unit)).claims.extend(reader.claims(line))
        return words

    @staticmethod
    def match(uses: dict[Operand, list[int]], code: list[str]) -> dict[int, str]:
        ir_uses = collections.defaultdict(list)
        for line in code:
            if operand := ir_operand(line):
                ir_uses[operand].append(line)
        return {offset: line for operand, offsets in uses.items()
                if len(offsets) == len(ir_uses[operand])
                for offset, line in zip(offsets, ir_uses[operand])}
