"""Writes a C or C++ program: for each phase some data, and a loop of some shape over it."""

import itertools

import c_storage
import cxx_storage
import layouts
from c_storage import Store
from model import Member, Phase, Program, Record, Type, block

HEADERS = ["alloca.h", "pthread.h", "stddef.h", "stdlib.h", "string.h", "sys/mman.h"]
BARRIER = '__asm__ volatile("" ::: "memory");'
# A loop's head, and the index that its body uses.
INDEXED = {
    "index": ("for (long i = 0; i < n; i++)", "i"),
    "int index": ("for (int i = 0; i < n; i++)", "i"),
    "index - 1": ("for (long i = 1; i <= n; i++)", "i - 1"),
    "index - 3": ("for (long i = 3; i < n + 3; i++)", "i - 3"),
    "index - 97": ("for (long i = truth_hide(97); i < n + 97; i++)", "i - 97"),
    "unseen start": ("for (long i = truth_hide(2); i < n + 2; i++)", "i - 2"),
    "length - index": ("for (long i = truth_hide(1); i <= n; i++)", "n - i"),
    "index + 1": ("for (long i = 0; i < n - 1; i++)", "i + 1"),
    "backwards": ("for (long i = n; i > 0; i--)", "i - 1"),
    "from the end": ("for (long i = 0; i < n; i++)", "n - 1 - i"),
    "stride": ("for (long i = 0; i < n; i += 3)", "i"),
    "random": ("for (long i = 0; i < n; i++)", "(i * 2654435761 & 0xffff) * n >> 16"),
}


def declare_member(member: Member) -> str:
    if member.name == "_vptr":
        return f"virtual long method{member.id}() {{ return 0; }}"
    lengths = "".join(f"[{length or ''}]" for length in member.lengths)
    return f"{member.type.name} {member.name}{lengths}{f' : {member.bits}' * bool(member.bits)};"


def declare(record: Record) -> list[str]:
    bases = ", ".join(f"public {each.type.name}" for each in record.members if not each.name)
    body = ["public:"] if record.keyword == "class" else []
    named = [member for member in record.members if member.name]
    for shares_bytes, run in itertools.groupby(named, lambda each: not each.bits and each.group):
        lines = [declare_member(member) for member in run]
        body += [f"union {{ {' '.join(lines)} }};"] if shares_bytes else lines
    packed = " __attribute__((packed))" if record.packed else ""
    head = f"{record.keyword}{packed} {record.name}{' : ' * bool(bases)}{bases}"
    return [f"typedef {record.keyword} {record.name} {record.name};", *block(head, body)[:-1], "};"]


def describe(record: Record) -> list[str]:
    """Statements that tell the record's layout."""
    name = record.name
    lines = [f"truth_size({record.id}, sizeof({name}));"]
    for member in record.members:
        size = f"sizeof({member.type.name})"
        if member.bits:
            lines.append(f"{{ static {name} o; memset((void *)&o, 0, sizeof(o)); "
                         f"o.{member.name} = -1; truth_bits({member.id}, &o, sizeof(o)); }}")
        elif member.name == "_vptr":
            lines.append(f"truth_member({member.id}, 0, sizeof(void *));")
        elif member.name:
            lines.append(f"truth_member({member.id}, offsetof({name}, {member.name}), {size});")
        else:
            lines.append(f"truth_member({member.id}, "
                         f"(size_t)({member.type.name} *)({name} *)4096 - 4096, {size});")
    return lines


def helper(program: Program, parameters: str, body: list[str]) -> str:
    name = f"helper{program.new_id()}"
    inline = program.random.choice(["NOINLINE", "NOINLINE", "static inline"])
    program.lines += block(f"{inline} long {name}({parameters})",
                           ["long sum = 0;", *body, "return sum;"])
    return name


def touches(program: Program, phase: Phase, whole: Type, element: str) -> list[str]:
    """Statements that use a few leaves of an element."""
    lines = []
    for _ in range(program.random.randint(1, 3)):
        path, leaf, addressable = layouts.pick_leaf(program, phase, whole)
        if leaf.touch:
            lines.append(leaf.touch.format(element + path))
        elif addressable and program.chance(0.1):
            callee = helper(program, f"{leaf.name} *leaf", ["*leaf += 1;"])
            lines.append(f"{callee}(&{element}{path});")
        else:
            lines.append(program.random.choice(["{0} = i;", "{0} += 1;", "sum += (long){0};"])
                         .format(element + path))
    return lines + [BARRIER] * program.chance(0.4)


def visit(program: Program, phase: Phase, store: Store, element: str) -> list[str]:
    """The body of a loop, which may hand the element or a part of it to another function."""
    if not program.chance(0.25):
        return touches(program, phase, store.element, element)
    path, inner = layouts.pick_inner(program, phase, store.element)
    callee = helper(program, f"{inner.name} *one, long i", touches(program, phase, inner, "(*one)"))
    return [f"sum += {callee}(&{element}{path}, i);"]


def array_loop(program: Program, phase: Phase, store: Store, pointer: str) -> list[str]:
    if program.chance(0.5):
        head, index = INDEXED[program.random.choice(list(INDEXED))]
        return block(head, visit(program, phase, store, f"{pointer}[{index}]"))
    head = f"for ({store.element.name} *p = {pointer}, *end = p + n; p < end; p++, i++)"
    return ["long i = 0;", *block(head, visit(program, phase, store, "(*p)"))]


def twin_loops(program: Program, phase: Phase, store: Store) -> list[str]:
    """Two functions with the same code, for the linker to fold. Only one has any work."""
    twin, calls = layouts.twin_of(program, store.element), []
    cases = [(store.element, phase, store.pointer, "n"), (twin, Phase(0), "0", "truth_hide(0)")]
    program.random.shuffle(cases)
    state = program.random.getstate()
    for element, marks, pointer, count in cases:
        program.random.setstate(state)
        body = array_loop(program, marks, Store(element, "", []), "all")
        calls.append(f"sum += {helper(program, f'{element.name} *all, long n', body)}"
                     f"({pointer}, {count});")
    return calls


def loop(program: Program, phase: Phase, store: Store) -> list[str]:
    name = store.element.name
    shapes = ["each"] if store.loop else list(INDEXED)
    shapes += ["pointer", "pointer", "callee", "callee", "void *"] if store.pointer else []
    shapes += ["memset", "copy", "twins"] if store.plain else []
    phase.shape = program.random.choice(shapes)
    if phase.shape == "each":
        body = visit(program, phase, store, store.at)
        return ["long i = 0;", *block(store.loop, ["i++;", *body])]
    if phase.shape == "pointer":
        return [f"{name} *all = {store.pointer};", *array_loop(program, phase, store, "all")]
    if phase.shape == "callee":
        body = array_loop(program, phase, store, "all")
        return [f"sum += {helper(program, f'{name} *all, long n', body)}({store.pointer}, n);"]
    if phase.shape == "void *":
        body = array_loop(program, phase, store, f"(({name} *)bytes)")
        return [f"sum += {helper(program, 'void *bytes, long n', body)}({store.pointer}, n);"]
    if phase.shape == "twins":
        return twin_loops(program, phase, store)
    if phase.shape in ("memset", "copy"):
        layouts.touch_all(phase, store.element)
        if phase.shape == "memset":
            return [f"memset({store.pointer}, 0, n * sizeof({name}));"]
        return block("for (long i = 1; i < n; i++)",
                     [f"{store.at.format('i - 1')} = {store.at.format('i')};", BARRIER])
    head, index = INDEXED[phase.shape]
    return block(head, visit(program, phase, store, store.at.format(index)))


def scope(program: Program) -> list[str]:
    """One phase. Those of one function can share stack slots, and all can reuse freed blocks."""
    phase = program.new_phase()
    of_cxx = program.language == "c++" and program.chance(0.6)
    make = program.random.choice(cxx_storage.MAKERS if of_cxx else c_storage.MAKERS)
    store = make(program, phase)
    count = f"truth_hide({store.count})" if program.chance(0.7) else store.count
    body = store.each_pass + loop(program, phase, store)
    if store.count.isdigit() and int(store.count) < 100:
        body = block("for (int pass = 0; pass < 500; pass++)", [*body, BARRIER])
    return block("", [f"// {phase.parts[0].kind}, {phase.shape}",
                      f"long n = {count}, sum = 0;", *store.setup,
                      *block(f"while (truth_again({phase.id}))", body),
                      "truth_hide(sum);", *store.cleanup])


def choose_compiler(program: Program) -> None:
    pick, is_c = program.random, program.language == "c"
    program.compiler = pick.choice(["gcc", "clang"] if is_c else ["g++", "clang++"])
    program.flags = [pick.choice(["-O0", "-O1", "-O2", "-O2", "-O3", "-Os"]),
                     pick.choice(["-g", "-g", "-gdwarf-4"]), "-w", "-pthread",
                     "-std=gnu11" if is_c else "-std=gnu++17"]
    for flags in (["-fno-omit-frame-pointer"], ["-fno-pie", "-no-pie"],
                  ["-fstack-protector-strong"], ["-fstack-clash-protection"],
                  ["-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all"]):
        program.flags += flags if program.chance(0.15) else []


def write(program: Program) -> None:
    choose_compiler(program)
    calls = []
    for _ in range(3):
        name = f"work{program.new_id()}"
        body = [line for _ in range(program.random.randint(1, 2)) for line in scope(program)]
        program.lines += block(f"NOINLINE void {name}(void)", body)
        calls.append(f"truth_on_thread({name});" if program.chance(0.2) else f"{name}();")
    used = {member.type.name for record in program.records for member in record.members}
    headers = HEADERS + [name for name in ("mutex", "atomic")
                         if any(each.startswith(f"std::{name}") for each in used)]
    program.lines = [
        *(f"#include <{header}>" for header in headers), '#include "truth.h"',
        "#define NOINLINE __attribute__((noinline))",
        *block("NOINLINE void *shared_wrapper(size_t bytes)", [
            "void *block = malloc(bytes); // allocates anything", "if (!block) abort();",
            "return block;"]),
        *(line for record in program.records for line in declare(record)), *program.lines,
        *block("int main(void)",
               [line for record in program.records for line in describe(record)] + calls)]
