"""Writes a Rust program: for each phase some data, and a loop of some shape over it."""

from dataclasses import dataclass

import layouts
from model import Member, Part, Phase, Program, Record, Type, block

PRELUDE = """\
#![allow(warnings)]
use std::{cell::RefCell, collections::*, mem::*, ptr::addr_of, rc::Rc, sync::*};
extern "C" {
    fn truth_size(record: i64, bytes: usize);
    fn truth_member(member: i64, offset: usize, bytes: usize);
    fn truth_part(part: i64, start: *const u8, bytes: usize);
    fn truth_again(phase: i64) -> i32;
    fn truth_hide(number: usize) -> usize;
}""".splitlines()
CELL = r"core::(cell::(Ref|Unsafe)Cell|mem::.*(MaybeUninit|ManuallyDrop|MaybeDangling))<.*"
INDEXED = {
    "index": ("for i in 0..n", "i"),
    "index - 1": ("for i in 1..n + 1", "i - 1"),
    "backwards": ("for i in (0..n).rev()", "i"),
    "stride": ("for i in (0..n).step_by(3)", "i"),
    "random": ("for i in 0..n", "(i * 2654435761 & 0xffff) * n >> 16"),
}


@dataclass(frozen=True)
class Container:
    """In the code, {v} is the variable, {T} the element's type and {i} an index."""
    make: str
    at: str
    holders: str = ""
    is_slice: bool = False
    each: str = ""  # an iterator over mutable references
    storage: str = "heap"


def collected(container: str, element: str) -> str:
    return f"let mut {{v}}: {container} = (0..n).map(|i| {element}).collect();"


CONTAINERS = {
    "Vec": Container(collected("Vec<{T}>", "zeroed()"), "{v}[{i}]", is_slice=True),
    "Vec::push": Container(
        "let mut {v} = Vec::<{T}>::new(); for _ in 0..n {{ {v}.push(zeroed()) }}",
        "{v}[{i}]", is_slice=True),
    "Box<[T]>": Container(collected("Box<[{T}]>", "zeroed()"), "{v}[{i}]", is_slice=True),
    "VecDeque": Container(collected("VecDeque<{T}>", "zeroed()"), "{v}[{i}]",
                          each="{v}.iter_mut()"),
    "Box": Container(collected("Vec<Box<{T}>>", "Box::new(zeroed())"), "(*{v}[{i}])"),
    "Rc": Container(collected("Vec<Rc<RefCell<{T}>>>", "Rc::new(RefCell::new(zeroed()))"),
                    "(*{v}[{i}].borrow_mut())", CELL + "|alloc::rc::Rc(Box|Inner)<.*"),
    "Arc": Container(collected("Vec<Arc<Mutex<{T}>>>", "Arc::new(Mutex::new(zeroed()))"),
                     "(*{v}[{i}].lock().unwrap())",
                     CELL + "|alloc::sync::ArcInner<.*|std::sync::.*Mutex<.*"),
    "HashMap": Container(collected("HashMap<usize, {T}>", "(i, zeroed())"),
                         "(*{v}.get_mut(&({i})).unwrap())", r"\(usize,.*", each="{v}.values_mut()"),
    "BTreeMap": Container("let mut {v} = BTreeMap::<usize, {T}>::new(); "
                          "for i in 0..n {{ {v}.insert(i, zeroed()); }}",
                          "(*{v}.get_mut(&({i})).unwrap())",
                          CELL + "|alloc::collections::btree::node::(Leaf|Internal)Node<.*",
                          each="{v}.values_mut()"),
    "static": Container("#[no_mangle] static mut {v}: [{T}; N] = "
                        "unsafe {{ transmute([0u8; N * size_of::<{T}>()]) }};",
                        "{v}[{i}]", is_slice=True, storage="global"),
    "local": Container("let mut {v}: [{T}; N] = zeroed();", "{v}[{i}]", CELL, is_slice=True,
                       storage="stack"),
}


def spell(member: Member) -> str:
    name = member.type.name
    for length in reversed(member.lengths):
        name = f"[{name}; {length}]"
    return name


def declare(program: Program, record: Record) -> list[str]:
    layout = "#[repr(C, packed)] " if record.packed else "#[repr(C)] " * program.chance(0.3)
    return block(f"{layout}struct {record.name}",
                 [f"{member.name}: {spell(member)}," for member in record.members])


def describe(record: Record) -> list[str]:
    """Statements that tell the record's layout."""
    return [f"truth_size({record.id}, size_of::<{record.name}>());",
            f"let o = MaybeUninit::<{record.name}>::uninit(); let o = o.as_ptr();",
            *(f"truth_member({member.id}, addr_of!((*o).{member.name}) as usize - o as usize, "
              f"size_of::<{member.type.name}>());" for member in record.members)]


def touches(program: Program, phase: Phase, whole: Type, element: str) -> list[str]:
    lines = []
    for _ in range(program.random.randint(1, 3)):
        path, leaf, _ = layouts.pick_leaf(program, phase, whole)
        statement = leaf.touch or program.random.choice(
            ["{0} = i as {1};", "{0} += 1 as {1};", "sum += {0} as usize;"])
        lines.append(statement.format(element + path, leaf.name))
    return lines


def helper(program: Program, parameters: str, body: list[str]) -> str:
    name = f"helper{program.new_id()}"
    inline = program.random.choice(["#[inline(never)]", "#[inline(never)]", "#[inline]"])
    program.lines += block(f"{inline} fn {name}({parameters}) -> usize",
                           ["let mut sum = 0;", *body, "sum"])
    return name


def loop(program: Program, phase: Phase, part: Part, container: Container) -> list[str]:
    name, whole = part.variable, part.type
    each = f"{name}.iter_mut()" if container.is_slice else container.each.format(v=name)
    phase.shape = program.random.choice(
        list(INDEXED) + ["each"] * 2 * bool(each) + ["callee"] * 2 * container.is_slice)
    if phase.shape == "each":
        return block(f"for (i, each) in {each}.enumerate()",
                     touches(program, phase, whole, "(*each)"))
    head, index = INDEXED.get(phase.shape, INDEXED["index"])
    if phase.shape == "callee":
        body = block(head, touches(program, phase, whole, "all[i]"))
        callee = helper(program, f"all: &mut [{whole.name}], n: usize", body)
        return [f"sum += {callee}(&mut {name}[..], n);"]
    element = container.at.format(v=name, i=index)
    if not program.chance(0.2):
        return block(head, touches(program, phase, whole, element))
    path, inner = layouts.pick_inner(program, phase, whole)
    callee = helper(program, f"one: &mut {inner.name}, i: usize",
                    touches(program, phase, inner, "(*one)"))
    return block(head, [f"sum += {callee}(&mut {element}{path}, i);"])


def scope(program: Program) -> list[str]:
    phase = program.new_phase()
    kind = program.random.choice(list(CONTAINERS))
    container = CONTAINERS[kind]
    whole = layouts.locked_record(program) if program.chance(0.1) else layouts.plain_type(program)
    part = program.new_part(phase, kind, whole, container.storage, holders=container.holders)
    if "Vec<" in container.make and not container.is_slice:
        part.beside = r"alloc::(boxed::Box|rc::Rc|sync::Arc)<.*"
    name, size = part.variable, f"size_of::<{whole.name}>()"
    if container.is_slice:
        count = f"{program.random.choice([16, 60, 100])} * 1024 / {size} + 4"
        show = f"truth_part({part.id}, {name}.as_ptr() as _, n * {size});"
    else:
        count = "600"
        show = (f"for i in 0..n {{ truth_part({part.id}, "
                f"&{container.at.format(v=name, i='i')} as *const _ as _, {size}); }}")
    body = loop(program, phase, part, container)
    return block("", [
        f"// {kind}, {phase.shape}", f"const N: usize = {count};",
        "let (n, mut sum) = (truth_hide(N), 0);",
        f"{container.make.format(v=name, T=whole.name)} // allocates {name}", show,
        *block(f"while truth_again({phase.id}) != 0", body), "truth_hide(sum);"])


def write(program: Program) -> None:
    program.compiler = "rustc"
    program.flags = [f"-Copt-level={program.random.choice('01233s')}", "-g", "--edition=2021",
                     "-Coverflow-checks=off", "-Ccodegen-units=1"]
    calls = []
    for _ in range(3):
        name = f"work{program.new_id()}"
        body = [line for _ in range(program.random.randint(1, 2)) for line in scope(program)]
        program.lines += block(f"#[inline(never)] unsafe fn {name}()", body)
        calls.append(f"{name}();")
    program.lines = [
        *PRELUDE, *(line for record in program.records for line in declare(program, record)),
        *program.lines, *block("fn main()", block(
            "unsafe", [line for record in program.records for line in describe(record)] + calls))]
