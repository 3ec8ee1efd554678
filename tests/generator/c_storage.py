"""The places where a C or C++ program keeps data. Each function here sets one of them up."""

from collections.abc import Callable
from dataclasses import dataclass, field

import holding
import layouts
from model import Member, Part, Phase, Program, Scalar, Type, allocates, block


@dataclass
class Store:
    """Code for some elements. There are `n` of them, and {0} in `at` stands for an index."""
    element: Type
    count: str
    setup: list[str]
    at: str = ""
    pointer: str = ""  # to the first, if they form an array
    loop: str = ""  # the head of a loop that visits each as `at`, if they have no index
    cleanup: list[str] = field(default_factory=list)
    each_pass: list[str] = field(default_factory=list)
    plain: bool = False  # they may be overwritten as bytes


Maker = Callable[[Program, Phase], Store]


def count_for(program: Program, element: Type, few: float = 0) -> str:
    """`few` is the chance of an array so short that a folded constant can jump over it."""
    if program.chance(few):
        return str(program.random.choice([2, 3, 4, 8, 40]))
    kibibytes = program.random.choice([16, 60, 100, 200, 300])
    return f"({kibibytes} * 1024 / sizeof({element.name}) + 4)"


def show(part: Part, start: str, count: str = "n") -> str:
    return f"truth_part({part.id}, {start}, {count} * sizeof({part.type.name}));"


def array_store(program: Program, part: Part, count: str, setup: list[str],
                cleanup: list[str], name: str = "") -> Store:
    name = name or part.variable
    setup = [*setup, show(part, name)]
    if program.chance(0.3):
        setup.append(f"memset({name}, 0, n * sizeof({part.type.name}));")
    return Store(part.type, count, setup, name + "[{0}]", name, cleanup=cleanup, plain=True)


def declared(program: Program, phase: Phase) -> Store:
    kind, prefix = program.random.choice([("global", ""), ("global", "static "),
                                          ("static", "static "), ("tls", "__thread "),
                                          ("tls", "static __thread ")])
    element = layouts.plain_type(program)
    part = program.new_part(phase, kind, element, "tls" if kind == "tls" else "global")
    count = count_for(program, element, few=0 if kind == "global" else 0.2)
    declaration = [f"{prefix}{element.name} {part.variable}[{count}];"]
    program.lines += [] if kind == "static" else declaration
    return array_store(program, part, count, declaration if kind == "static" else [], [])


def neighbour(program: Program, phase: Phase, like: Type) -> list[str]:
    """A local that the loop does not touch."""
    element = like if program.chance(0.3) else layouts.plain_type(program)
    part = program.new_part(phase, "local", element, "stack")
    part.idle = True
    count = count_for(program, element, few=0.5)
    return [f"{element.name} {part.variable}[{count}];", show(part, part.variable, count)]


def local(program: Program, phase: Phase) -> Store:
    kind = program.random.choice(["local", "local", "local", "vla", "alloca"])
    element = layouts.plain_type(program)
    part = program.new_part(phase, kind, element, "stack")
    count, name = count_for(program, element, few=0.25), element.name
    aligned = " __attribute__((aligned(64)))" if program.chance(0.15) else ""
    pieces = [neighbour(program, phase, element) for _ in range(program.random.randint(1, 2))]
    pieces.append([{"local": f"{name} {part.variable}[{count}]{aligned};",
                    "vla": f"{name} {part.variable}[n];",
                    "alloca": f"{name} *{part.variable} = ({name} *)alloca(n * sizeof({name}));",
                    }[kind]])
    program.random.shuffle(pieces)
    return array_store(program, part, count, [line for piece in pieces for line in piece], [])


def either_local(program: Program, phase: Phase) -> Store:
    """Two arrays that take turns behind one pointer, as the rows of a table do."""
    element = layouts.plain_type(program)
    parts = [program.new_part(phase, "either local", element, "stack") for _ in range(2)]
    count, name = count_for(program, element, few=0.25), element.name
    a, b = (part.variable for part in parts)
    setup = [f"{name} {a}[{count}], {b}[{count}], *now = {a}, *next = {b}, *last;",
             *(show(part, part.variable) for part in parts)]
    turn = program.random.choice(["last = now, now = next, next = last;",
                                  f"now = truth_hide(now == {a}) ? {b} : {a};"])
    return Store(element, count, setup, "now[{0}]", "now", plain=True, each_pass=[turn])


def allocation(program: Program, part: Part, size: str) -> str:
    """An expression for a new block that free() takes."""
    if program.chance(0.15):
        return f"shared_wrapper({size})"
    if program.chance(0.2):
        wrapper = f"wrapper{program.new_id()}"
        inline = program.random.choice(["static inline", "NOINLINE"])
        program.lines += block(f"{inline} void *{wrapper}(size_t bytes)", [
            allocates("void *block = malloc(bytes);", part), "if (!block) abort();",
            "return block;"])
        return f"{wrapper}({size})"
    return program.random.choice([
        f"malloc({size})", f"malloc({size})", f"calloc(1, {size})",
        f"realloc(malloc(truth_hide(24)), {size})", f"aligned_alloc(64, ({size} + 63) / 64 * 64)"])


def allocated(program: Program, phase: Phase) -> Store:
    element = layouts.plain_type(program)
    kind = program.random.choice(["malloc", "malloc", "malloc", "mmap"])
    part = program.new_part(phase, kind, element, "heap")
    size = f"n * sizeof({element.name})"
    if kind == "mmap":
        call = f"mmap(0, {size}, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)"
    else:
        call = allocation(program, part, size)
    hold = program.holding.choice(holding.WAYS + holding.CXX_WAYS * (program.language == "c++"))
    name, setup = hold(program, part, f"({element.name} *){call}")
    return array_store(program, part, count_for(program, element, few=0.15), setup,
                       [f"munmap({name}, {size});" if kind == "mmap" else f"free({name});"], name)


def pool(program: Program, phase: Phase) -> Store:
    """Two arrays that are cut from one block of bytes."""
    name, storage = f"v{program.new_id()}", program.random.choice(["heap", "global"])
    parts = [program.new_part(phase, "pool", layouts.plain_record(program), storage, name, "char")
             for _ in range(2)]
    count = count_for(program, parts[0].type) + " / 8 + 4"
    sizes = [f"(({count}) * sizeof({part.type.name}) + 63) / 64 * 64" for part in parts]
    setup = [allocates(f"char *{name} = (char *)malloc({' + '.join(sizes)});", parts[0])
             if storage == "heap" else
             f"static char {name}[{' + '.join(sizes)}] __attribute__((aligned(64)));"]
    for part, offset in zip(parts, ["0", sizes[0]]):
        setup += [f"{part.type.name} *p{part.id} = ({part.type.name} *)({name} + {offset});",
                  show(part, f"p{part.id}")]
    if program.chance(0.5):
        setup.append(f"memset(p{parts[0].id}, 0, n * sizeof({parts[0].type.name}));")
    used = program.random.choice(parts)
    return Store(used.type, count, setup, f"p{used.id}[{{0}}]", f"p{used.id}", plain=True,
                 cleanup=[f"free({name});"] if storage == "heap" else [])


def table_of(program: Program, phase: Phase, part: Part) -> list[str]:
    """Declares `table`, with room for n pointers to the part's elements."""
    table = program.new_part(phase, "pointers", Scalar(part.type.name + " *"), "heap")
    name, table.holder, part.holder = table.type.name, "table", "table[]"
    return [allocates(f"{name}*table = ({name}*)malloc(n * sizeof({name}));", table),
            show(table, "table")]


def scattered(program: Program, phase: Phase) -> Store:
    """A block for each element, reached through a table or through the one before."""
    element = layouts.plain_record(program)
    linked, name = program.chance(0.5), element.name
    link = layouts.new_member(program, Scalar(name + " *"))
    if linked:
        element.members.insert(program.random.choice([0, len(element.members)]), link)
        phase.touched.add(link.name)
    part = program.new_part(phase, "linked" if linked else "blocks", element, "heap")
    call = allocation(program, part, f"sizeof({name})")
    setup = table_of(program, phase, part) + block("for (long i = 0; i < n; i++)", [
        allocates(f"table[i] = ({name} *){call};", part), show(part, "table[i]", "1"),
        *([f"table[i]->{link.name} = i ? table[i - 1] : 0;"] if linked else [])])
    store = Store(element, "600", setup, "(*table[{0}])",
                  cleanup=["for (long i = 0; i < n; i++) free(table[i]);", "free(table);"])
    if linked:
        store.loop, store.at = f"for ({name} *p = table[n - 1]; p; p = p->{link.name})", "(*p)"
    return store


def intrusive(program: Program, phase: Phase) -> Store:
    """A list whose links lie inside its elements, and point at each other."""
    link = layouts.new_record(program, [])
    link.members.append(layouts.new_member(program, Scalar(link.name + " *")))
    members, member = layouts.members_for(program, 1), layouts.new_member(program, link)
    element = layouts.new_record(program, program.random.choice([[member, *members],
                                                                 [*members, member]]))
    name, step = element.name, link.members[0].name
    phase.touched |= {link.name, member.name, step}
    part = program.new_part(phase, "intrusive", element, "heap")
    part.holder = "one"
    setup = [f"{link.name} *first = 0;", *block("for (long i = 0; i < n; i++)", [
        allocates(f"{name} *one = ({name} *){allocation(program, part, f'sizeof({name})')};", part),
        show(part, "one", "1"),
        f"one->{member.name}.{step} = first, first = &one->{member.name};"])]
    at = f"(*({name} *)((char *)p - offsetof({name}, {member.name})))"
    return Store(element, "600", setup, at, loop=f"for ({link.name} *p = first; p; p = p->{step})",
                 cleanup=[f"for ({link.name} *p; (p = first);) first = p->{step}, free(&{at});"])


def variants(program: Program, phase: Phase) -> Store:
    """One line allocates two types that start with the same header. The loop uses one of them."""
    header, name = layouts.plain_record(program, 2), f"v{program.new_id()}"
    used, other = (program.new_part(phase, "variants", layouts.new_record(
        program, [layouts.new_member(program, header), *layouts.members_for(program, 1)]),
        "heap", name) for _ in range(2))
    used.beside = header.name
    table = program.new_part(phase, "pointers", Scalar(header.name + " *"), "heap")
    table.holder, used.holder, other.holder = "table", "table[]", "table[]"
    size = f"(i % 2 ? sizeof({other.type.name}) : sizeof({used.type.name}))"
    setup = [allocates(f"{header.name} **table = ({header.name} **)malloc(2 * n * 8);", table),
             show(table, "table", "2 * n"), *block("for (long i = 0; i < 2 * n; i++)", [
                 allocates(f"table[i] = ({header.name} *){allocation(program, used, size)};", used),
                 f"truth_part(i % 2 ? {other.id} : {used.id}, table[i], {size});"])]
    return Store(used.type, "400", setup, f"(*({used.type.name} *)table[2 * ({{0}})])",
                 cleanup=["for (long i = 0; i < 2 * n; i++) free(table[i]);", "free(table);"])


def with_payload(program: Program, phase: Phase) -> Store:
    """A header with elements behind it, as a flexible array or without the type saying so."""
    element = layouts.plain_type(program)
    members: list[Member] = [layouts.new_member(program, Scalar("long")),
                             *layouts.members_for(program, 1)]
    flexible, name = program.chance(0.5), element.name
    last = layouts.new_member(program, element, (0,)) if flexible else \
        layouts.new_member(program, Scalar(name + " *"))
    header = layouts.new_record(program, [*members, last])
    part = program.new_part(phase, "flexible" if flexible else "header", header, "heap")
    head, size = part.variable, f"sizeof({header.name}) + n * sizeof({name})"
    phase.touched |= {header.name, last.name}
    setup = [allocates(f"{header.name} *{head} = ({header.name} *)"
                       f"{allocation(program, part, size)};", part)]
    if flexible:
        setup.append(f"truth_part({part.id}, {head}, {size});")
    else:
        payload = program.new_part(phase, "payload", element, "heap", head)
        setup += [show(part, head, "1"), show(payload, f"{head} + 1"),
                  f"{head}->{last.name} = ({name} *)({head} + 1);"]
    setup.append(f"{head}->{members[0].name} = n;")
    pointer = f"{head}->{last.name}"
    return Store(element, count_for(program, element), setup, pointer + "[{0}]", pointer,
                 cleanup=[f"free({head});"], plain=True)


def locked(program: Program, phase: Phase) -> Store:
    """One object, or a few, with a lock inside."""
    element = layouts.locked_record(program)
    part = program.new_part(phase, "locked", element, "heap")
    name, count = element.name, program.random.choice([1, 1, 4, 64])
    if program.language == "c":
        call, cleanup = f"({name} *)calloc({count}, sizeof({name}))", "free"
    else:
        call, cleanup = ((f"new {name}()", "delete") if count == 1 else
                         (f"new {name}[{count}]()", "delete[]"))
    setup = [allocates(f"{name} *{part.variable} = {call};", part),
             show(part, part.variable, str(count))]
    return Store(element, "2000", setup, f"{part.variable}[({{0}}) % {count}]",
                 cleanup=[f"{cleanup}({part.variable});"])


MAKERS: list[Maker] = [declared, declared, local, local, local, either_local, allocated, allocated,
                       allocated, pool, scattered, scattered, intrusive, variants, with_payload,
                       with_payload, locked]
