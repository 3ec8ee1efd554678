"""The ways in which a C or C++ program comes to hold a block.

Each gets an expression that allocates it, of `n` elements. It returns the expression that then has
the block and the statements that set that up, and gives the part its `holder`.
"""

from collections.abc import Callable

from model import Part, Program, allocates, block

Held = tuple[str, list[str]]


def function(program: Program, head: str, body: list[str]) -> None:
    program.lines += block(f"{program.holding.choice(['NOINLINE', 'static inline'])} {head}", body)


def declare_owner(program: Program, part: Part) -> str:
    """A struct with a second pointer of the same type, for the block's to be mistaken for."""
    members = [f"{part.type.name} *kept;", f"{part.type.name} *spare;", "long count;"]
    program.holding.shuffle(members)
    program.lines.append(f"typedef struct O{part.id} {{ {' '.join(members)} }} O{part.id};")
    part.holder = f"{part.variable}.kept"
    return f"O{part.id}"


def in_local(program: Program, part: Part, call: str) -> Held:
    return part.variable, [allocates(f"{part.type.name} *{part.variable} = {call};", part)]


def in_global(program: Program, part: Part, call: str) -> Held:
    program.lines.append(f"{part.type.name} *{part.variable};")
    return part.variable, [allocates(f"{part.variable} = {call};", part)]


def from_maker(program: Program, part: Part, call: str) -> Held:
    name = part.type.name
    function(program, f"{name} *make{part.id}(long n)",
             [allocates(f"{name} *made = {call};", part), "truth_hide(n);", "return made;"])
    return part.variable, [allocates(f"{name} *{part.variable} = make{part.id}(n);", part)]


def by_out_parameter(program: Program, part: Part, call: str) -> Held:
    name = part.type.name
    function(program, f"void make{part.id}(long n, {name} **out)",
             [allocates(f"*out = {call};", part)])
    return part.variable, [f"{name} *{part.variable};", f"make{part.id}(n, &{part.variable});"]


def in_member(program: Program, part: Part, call: str) -> Held:
    owner = declare_owner(program, part)
    function(program, f"void start{part.id}({owner} *owner, long n)",
             ["owner->spare = 0;", allocates(f"owner->kept = {call};", part), "owner->count = n;"])
    return part.holder, [f"{owner} {part.variable};", f"start{part.id}(&{part.variable}, n);"]


def in_returned_struct(program: Program, part: Part, call: str) -> Held:
    owner = declare_owner(program, part)
    function(program, f"{owner} make{part.id}(long n)", [
        f"{owner} owner;", "owner.spare = 0;", allocates(f"owner.kept = {call};", part),
        "owner.count = n;", "return owner;"])
    return part.holder, [f"{owner} {part.variable} = make{part.id}(n);"]


def in_allocated_struct(program: Program, part: Part, call: str) -> Held:
    owner = declare_owner(program, part)
    function(program, f"{owner} *make{part.id}(long n)", [
        f"{owner} *owner = ({owner} *)calloc(1, sizeof({owner}));",
        allocates(f"owner->kept = {call};", part), "return owner;"])
    return f"{part.variable}->kept", [f"{owner} *{part.variable} = make{part.id}(n);"]


def in_own_container(program: Program, part: Part, call: str) -> Held:
    inline = program.holding.choice(["NOINLINE ", ""])
    program.lines += [f"struct O{part.id} {{", f"    long count; {part.type.name} *data;",
                      allocates(f"    {inline}O{part.id}(long n) : count(n), data({call}) {{}}",
                                part), "};"]
    return f"{part.variable}.data", [f"O{part.id} {part.variable}(n);"]


WAYS: list[Callable[[Program, Part, str], Held]] = [
    in_local, in_local, in_global, from_maker, by_out_parameter, in_member, in_returned_struct,
    in_allocated_struct]
CXX_WAYS: list[Callable[[Program, Part, str], Held]] = [in_own_container]
