"""Random types, and random ways into them."""

from model import Member, Phase, Program, Record, Scalar, Type

C_NUMBERS = [Scalar(name) for name in "char short int int long long float double".split()]
RUST_NUMBERS = [Scalar(name) for name in "u8 u16 u32 i32 u64 i64 f32 f64".split()]
PTHREAD = r"pthread_mutex_t|__pthread_\w+|(unsigned)?int|short"
LOCKS = {
    "c": [Scalar("pthread_mutex_t", PTHREAD,
                 "pthread_mutex_lock(&{0}); pthread_mutex_unlock(&{0});")],
    "c++": [Scalar("std::mutex", PTHREAD + "|std::__mutex_base|__gthread_mutex_t",
                   "{0}.lock(); {0}.unlock();"),
            Scalar("std::atomic<long>", "std::__atomic_base<long.*|long", "{0}++;")],
    "rust": [Scalar("std::sync::atomic::AtomicU64", r"core::.*(Atomic|UnsafeCell|Align).*|u64",
                    "{0}.fetch_add(1, std::sync::atomic::Ordering::Relaxed);")],
}


def number(program: Program) -> Scalar:
    return program.random.choice(RUST_NUMBERS if program.language == "rust" else C_NUMBERS)


def new_member(program: Program, of: Type, lengths: tuple[int, ...] = (), bits: int = 0,
               group: int = 0) -> Member:
    member_id = program.new_id()
    return Member(member_id, f"f{member_id}", of, lengths, bits, group)


def new_record(program: Program, members: list[Member], keyword: str = "struct",
               packed: bool = False) -> Record:
    program.records.append(Record(program.new_id(), keyword, members, packed))
    return program.records[-1]


def some_members(program: Program, depth: int) -> list[Member]:
    """One member, or a few that belong together."""
    pick = program.random
    kinds = ["number"] * 8 + ["array"] * 2 + ["matrix"]
    kinds += ["record", "record", "records"] if depth < 2 else []
    kinds += ["bits", "union", "anonymous union"] if program.language != "rust" else []
    kind, group = pick.choice(kinds), program.new_id()
    if kind == "array":
        return [new_member(program, number(program), (pick.choice([2, 3, 8, 13, 24]),))]
    if kind == "matrix":
        return [new_member(program, number(program), (pick.randint(2, 3), pick.randint(2, 4)))]
    if kind in ("record", "records"):
        lengths = (pick.randint(2, 4),) if kind == "records" else ()
        return [new_member(program, plain_record(program, depth + 1), lengths)]
    if kind == "bits":
        return [new_member(program, Scalar("unsigned"), bits=pick.randint(1, 14), group=group)
                for _ in range(pick.randint(2, 4))]
    if kind == "union":
        members = [new_member(program, number(program)) for _ in range(2)]
        return [new_member(program, new_record(program, members, "union"))]
    if kind == "anonymous union":
        return [new_member(program, number(program), group=group) for _ in range(2)]
    return [new_member(program, number(program))]


def members_for(program: Program, depth: int) -> list[Member]:
    count = program.random.randint(2, 3 if depth else 6)
    return [member for _ in range(count) for member in some_members(program, depth)]


def plain_record(program: Program, depth: int = 0) -> Record:
    """A type that needs no constructor and can be copied."""
    return new_record(program, members_for(program, depth), packed=program.chance(0.1))


def plain_type(program: Program) -> Type:
    return number(program) if program.chance(0.15) else plain_record(program)


def derived_record(program: Program, virtual: bool) -> Record:
    bases = [new_record(program, members_for(program, 1))
             for _ in range(program.random.randint(1, 2))]
    if virtual:
        bases[0].members.insert(0, Member(program.new_id(), "_vptr", Scalar("vptr", r".*\*")))
    members = [Member(program.new_id(), "", base) for base in bases]
    return new_record(program, members + members_for(program, 1), "class")


def constructed_type(program: Program) -> Type:
    """For memory whose constructors are run."""
    if program.language == "c++" and program.chance(0.3):
        return derived_record(program, virtual=program.chance(0.5))
    return plain_type(program)


def locked_record(program: Program) -> Record:
    lock = new_member(program, program.random.choice(LOCKS[program.language]))
    before = members_for(program, 1) if program.chance(0.7) else []
    return new_record(program, before + [lock] + members_for(program, 1))


def twin_of(program: Program, original: Type) -> Type:
    """The same layout under other names, so that code for either is the same."""
    if isinstance(original, Scalar):
        return original
    members = [new_member(program, twin_of(program, member.type), member.lengths, member.bits,
                          member.group) for member in original.members]
    return new_record(program, members, original.keyword, original.packed)


def touch_all(phase: Phase, whole: Type) -> None:
    phase.touched.add(whole.name)
    for member in whole.members if isinstance(whole, Record) else []:
        phase.touched.add(member.name)
        touch_all(phase, member.type)


def is_link(whole: Type) -> bool:
    return "*" in whole.name if isinstance(whole, Scalar) else \
        all(is_link(member.type) for member in whole.members)


def is_data(member: Member) -> bool:
    """Whether a loop may overwrite it."""
    return member.name != "_vptr" and member.lengths != (0,) and not is_link(member.type)


def pick_inner(program: Program, phase: Phase, whole: Type) -> tuple[str, Type]:
    """Perhaps a struct or a base class inside `whole`, and the way to it. Else `whole` itself."""
    inner = [member for member in whole.members
             if isinstance(member.type, Record) and is_data(member) and not member.lengths] \
        if isinstance(whole, Record) and not whole.packed else []
    if not inner or program.chance(0.4):
        return "", whole
    member = program.random.choice(inner)
    phase.touched |= {whole.name, member.name}
    return f".{member.name}" if member.name else "", member.type


def pick_leaf(program: Program, phase: Phase, whole: Type) -> tuple[str, Scalar, bool]:
    """Marks a leaf as touched. Returns the way to it, its type, and whether it has an address."""
    path, addressable = "", True
    while isinstance(whole, Record):
        members = list(filter(is_data, whole.members))
        locks = [each for each in members if isinstance(each.type, Scalar) and each.type.touch]
        member = program.random.choice(locks if locks and program.chance(0.6) else members)
        # The members of a group share bytes, or the word that the compiler loads.
        phase.touched |= {whole.name, member.name}
        phase.touched |= {each.name for each in members if each.group == member.group != 0}
        path += f".{member.name}" if member.name else ""
        for length in member.lengths:
            constant = program.random.randrange(length)
            path += f"[i % {length}]" if program.chance(0.5) else f"[{constant}]"
        addressable &= not member.bits and not whole.packed
        whole = member.type
    return path, whole, addressable
