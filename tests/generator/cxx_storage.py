"""The places for data that only C++ has."""

import layouts
from c_storage import Maker, Store, count_for, show, table_of
from model import Phase, Program, Scalar, allocates, block

NODE = r"__gnu_cxx::__aligned_(mem)?buf(fer)?<.*|std::aligned_storage<.*"
PAIR = NODE + r"|std::pair<.*"


def include(program: Program, header: str) -> None:
    """Only what is used, since headers take most of the time to compile."""
    program.lines.append(f"#include <{header}>")


def new_array(program: Program, phase: Phase) -> Store:
    element = layouts.constructed_type(program)
    part = program.new_part(phase, "new[]", element, "heap")
    name, zeroed = part.variable, program.random.choice(["", "()"])
    setup = [allocates(f"{element.name} *{name} = new {element.name}[n]{zeroed};", part),
             show(part, name)]
    return Store(element, count_for(program, element), setup, name + "[{0}]", name,
                 cleanup=[f"delete[] {name};"])


def new_each(program: Program, phase: Phase) -> Store:
    element = layouts.constructed_type(program)
    part = program.new_part(phase, "new", element, "heap")
    setup = table_of(program, phase, part) + block("for (long i = 0; i < n; i++)", [
        allocates(f"table[i] = new {element.name}();", part), show(part, "table[i]", "1")])
    return Store(element, "600", setup, "(*table[{0}])",
                 cleanup=["for (long i = 0; i < n; i++) delete table[i];", "free(table);"])


def vector(program: Program, phase: Phase) -> Store:
    include(program, "vector")
    element = layouts.constructed_type(program)
    part = program.new_part(phase, "vector", element, "heap")
    name = part.variable
    fill = program.random.choice([
        "(n);", f"; {name}.resize(n);",
        f"; for (long i = 0; i < n; i++) {name}.push_back({element.name}());"])
    setup = [allocates(f"std::vector<{element.name}> {name}{fill}", part),
             show(part, f"{name}.data()")]
    store = Store(element, count_for(program, element), setup, name + "[{0}]", f"{name}.data()")
    if program.chance(0.3):
        store.loop, store.at, store.pointer = f"for (auto &each : {name})", "each", ""
    return store


def string(program: Program, phase: Phase) -> Store:
    include(program, "string")
    part = program.new_part(phase, "string", Scalar("char"), "heap")
    name = part.variable
    fill = program.random.choice([
        "(n, 'x');", f"; while ((long){name}.size() < n) {name}.append(\"0123456789abcdefg\");"])
    setup = [allocates(f"std::string {name}{fill}", part), show(part, f"{name}.data()")]
    return Store(part.type, count_for(program, part.type), setup, name + "[{0}]",
                 f"{name}.data()", plain=True)


def sequence(program: Program, phase: Phase) -> Store:
    kind = program.random.choice(["list", "deque"])
    include(program, kind)
    element = layouts.constructed_type(program)
    part = program.new_part(phase, kind, element, "heap",
                            holders=NODE + "|std::_List_node<.*" if kind == "list" else "")
    part.beside = r"std::__detail::_List_node_base" if kind == "list" else rf"{element.name}\*"
    name = part.variable
    loop = f"for (auto &each : {name})"
    setup = [allocates(f"std::{kind}<{element.name}> {name}(n);", part),
             f"{loop} {show(part, '&each', '1')}"]
    if kind == "deque" and program.chance(0.5):
        return Store(element, "800", setup, name + "[{0}]")
    return Store(element, "800", setup, "each", loop=loop)


def mapping(program: Program, phase: Phase) -> Store:
    kind, node = program.random.choice([
        ("map", "std::_Rb_tree_node<.*"),
        ("unordered_map", "std::__detail::_Hash_node(_value.*)?<.*")])
    include(program, kind)
    element = layouts.constructed_type(program)
    part = program.new_part(phase, kind, element, "heap", holders=f"{PAIR}|{node}")
    part.beside = r"std::_Rb_tree_node_base|std::__detail::_Hash_node_base\*?"
    name = part.variable
    loop = f"for (auto &each : {name})"
    setup = [allocates(f"std::{kind}<long, {element.name}> {name}; "
                       f"for (long i = 0; i < n; i++) {name}[i];", part),
             f"{loop} {show(part, '&each.second', '1')}"]
    if program.chance(0.5):
        return Store(element, "600", setup, name + ".find({0})->second")
    return Store(element, "600", setup, "each.second", loop=loop)


def smart_pointers(program: Program, phase: Phase) -> Store:
    include(program, "memory")
    kind = program.random.choice(["unique", "shared"])
    element = layouts.constructed_type(program)
    holders = NODE + "|std::_Sp_counted_ptr_inplace<.*" if kind == "shared" else ""
    part = program.new_part(phase, f"make_{kind}", element, "heap", holders=holders)
    part.beside = "std::_Sp_counted_base<.*" if kind == "shared" else ""
    name, part.holder = part.variable, f"{part.variable}[]"
    setup = [f"std::{kind}_ptr<{element.name}> {name}[600];",
             *block("for (long i = 0; i < n; i++)", [
                 allocates(f"{name}[i] = std::make_{kind}<{element.name}>();", part),
                 show(part, f"{name}[i].get()", "1")])]
    return Store(element, "600", setup, f"(*{name}[{{0}}])")


MAKERS: list[Maker] = [new_array, new_each, vector, vector, string, sequence, mapping,
                       smart_pointers]
