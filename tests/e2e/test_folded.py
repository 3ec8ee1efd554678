"""Functions that a linker or a compiler has folded into one never lend each other their types."""

import re
import subprocess

import pytest

from harness import compile_program, record, tool
from names_checks import assert_facts_match_samples

LINKED = "-O2 -g -ffunction-sections -fuse-ld="
BUILDS = [
    f"clang {LINKED}lld -Wl,--icf=all",
    f"clang++ {LINKED}lld -Wl,--icf=safe -DLINKAGE=static -Wno-deprecated",
    f"g++ {LINKED}gold -Wl,--icf=safe -fno-ipa-icf",
    f"gcc {LINKED}gold -Wl,--icf=all -fno-ipa-icf -DLINKAGE=static",
    "g++ -O2 -g -DLINKAGE=static",
]
# The large blocks from the smallest up, and what their samples are called.
BLOCKS = """
SELECT o.object, o.size / 4096, group_concat(DISTINCT coalesce(s.type || '.' || s.field, ''))
FROM samples s JOIN objects o USING (object_id) WHERE o.object_kind = 'heap' AND o.size > 400000
GROUP BY object_id ORDER BY o.size
"""


def profile(source, build, *options):
    compiler, *flags = build.split()
    for flag in flags:
        if flag.startswith("-fuse-ld="):
            tool("ld." + flag.split("=")[1])
    program = compile_program("twins", f"folded/{source}", compiler=compiler, flags=flags)
    return record("--source", "faults", *options, "--", program)


def share_an_address(*functions):
    symbols = subprocess.check_output(["nm", "-C", "twins"], text=True)
    return len({re.search(rf"(\w+) t {name}\(", symbols)[1] for name in functions}) == 1


@pytest.mark.parametrize("build", BUILDS)
def test_the_allocation_stack_tells_twins_apart(build):
    capture = profile("twins.c", build)
    names, pages, fields = zip(*capture.rows(BLOCKS))
    assert pages == (100, 200, 300)
    assert fields == ("struct invoice.amount", "struct invoice.amount", "struct sensor.reading")
    assert [name.partition(" via ")[2] for name in names] == ["new_invoices", "", "new_sensors"]
    if "-fuse-ld" not in build and not share_an_address("bill", "measure"):
        # gcc 14 no longer folds functions that read different types.
        assert capture.count("function = 'bill'") == 100
        assert capture.count("function = 'measure'") == 300
    else:
        folded = "function IN ('bill or measure', 'measure or bill') AND line ISNULL"
        assert capture.count(folded) > 390 and "were folded into" in capture.text()
    assert_facts_match_samples(capture)


@pytest.mark.parametrize("build", [BUILDS[0], BUILDS[3]])
def test_folded_code_alone_gives_no_type_but_an_alias_does(build):
    capture = profile("twins.c", build, "--no-heap")
    assert capture.share("type ISNULL", "function LIKE '% or %'") == 1
    assert capture.share("field = 'amount'", "function = 'refund'") == 1


def test_nothing_is_said_where_nothing_is_folded():
    capture = profile("twins.c", "clang++ -O2 -g -Wno-deprecated")
    assert capture.share("field = 'reading'", "function = 'measure'") == 1
    assert "folded" not in capture.text()


def test_callers_give_away_what_llvm_has_merged():
    capture = profile("twins.rs", "rustc -O -g")
    _, pages, fields = zip(*capture.rows(BLOCKS))
    assert pages == (100, 300)
    assert fields[0] in ("", "twins::Invoice.amount") and fields[1] in ("", "twins::Sensor.reading")
    assert "were folded into" in capture.text()


def test_an_allocating_function_that_may_be_merged_is_not_believed():
    capture = profile("twins.rs", "rustc -O -g --cfg through_tuple")
    assert capture.count("object_kind = 'heap' AND function LIKE '% or a twin'") > 390
    assert capture.count("type = 'twins::Sensor'") <= 300
    assert capture.count("type = 'twins::Invoice'") <= 100


def test_the_blocks_give_away_merged_methods():
    program = compile_program("methods", "folded/methods.rs", compiler="rustc", flags=["-O", "-g"])
    capture = record("--source", "timer", "-F", 4000, "--", program)
    assert capture.rows(
        "SELECT DISTINCT s.type, field FROM samples s JOIN objects o USING (object_id) "
        "WHERE s.function LIKE '%::count or a twin' AND o.object_kind = 'heap' ORDER BY o.line"
    ) == [("methods::Invoices", "amounts"), ("methods::Sensors", "readings")]
    assert "were folded into" in capture.text()


def test_labels_in_assembly_are_not_twins(folder):
    (folder / "touch.s").write_text("""
        .globl touch, poke
        .type touch, @function
        .type poke, @function
        touch: poke: movb $1, (%rdi)
        ret
        .size touch, . - touch
        .size poke, . - poke
        .section .note.GNU-stack, "", @progbits
    """)
    (folder / "main.c").write_text(
        "void poke(char *); char pages[3 << 12]; int main(void) { poke(pages + 8192); }")
    program = compile_program("labels", folder / "main.c", folder / "touch.s")
    capture = record("--source", "faults", "--", program)
    assert capture.value("SELECT function FROM samples WHERE object = 'pages'") in ("touch", "poke")


@pytest.mark.parametrize("linker", ["lld", "gold"])
def test_one_source_compiled_for_two_types(folder, linker):
    (folder / "table.h").write_text("""
        struct TYPE { char rest[4088]; long FIELD; };
        static __attribute__((noinline)) void fill(struct TYPE *all, long count) {
            while (count--) all[count].FIELD = 1;
        }
        void TYPE(void *all, long count) { fill(all, count); }
    """)
    (folder / "a.c").write_text('#define TYPE invoices\n#define FIELD amount\n#include "table.h"')
    (folder / "b.c").write_text('#define TYPE sensors\n#define FIELD reading\n#include "table.h"')
    (folder / "main.c").write_text("""
        #include <stdlib.h>
        void invoices(void *, long), sensors(void *, long);
        int main(void) { invoices(malloc(1 << 20), 200); sensors(malloc(1 << 20), 200); }
    """)
    tool(f"ld.{linker}")
    program = compile_program("twice", folder / "a.c", folder / "b.c", folder / "main.c",
                              flags=f"{LINKED}{linker} -Wl,--icf=all".split())
    capture = record("--source", "faults", "--no-heap", "--", program)
    assert capture.count("function = 'fill or a twin' AND type ISNULL") > 390
