"""A few programs from tests/generator, whose names are judged against their own word."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness import LOADSTONE, ROOT, tool

SEEDS = {"c": "7,13,21,25,31,39,397,5759", "c++": "5,34,77,553,4500,7335",
         "rust": "15,22,54,70,116,119"}
COMPILERS = {"c": ["gcc", "clang"], "c++": ["g++", "clang++"], "rust": ["rustc"]}


def check(seeds, *options, loadstone=LOADSTONE):
    """The totals by source, and what was printed."""
    done = subprocess.run(
        [sys.executable, ROOT / "tests/generator/check.py", "--seeds", seeds, "--loadstone",
         loadstone, "--keep", "kept", "--json", "totals.json", *options],
        capture_output=True, text=True)
    assert done.returncode in (0, 1) and not done.stderr, done.stdout + done.stderr
    return json.loads(Path("totals.json").read_text())["source"], done.stdout


@pytest.mark.parametrize("language", SEEDS)
def test_names_are_right_and_most_samples_have_one(language):
    compilers = [tool(name) for name in COMPILERS[language]]
    totals, said = check(SEEDS[language], *(["--rustc", *compilers] if language == "rust" else []))
    assert {"faults", "timer"} <= set(totals)
    for source, row in totals.items():
        assert row["typed"] > 0.5 * row["samples"], said
        # The timer's addresses are worked out, and a few may be wrong.
        assert row["wrong"] <= (0.01 * row["named"] if source == "timer" else 0), said
        assert row["held"] >= 0.6 * row["heap"], said
        assert row["objects"] and not row["wrong_objects"], said


@pytest.mark.parametrize("lie, fault", [
    ("UPDATE object_rows SET name = 'other'", "object"),
    ("UPDATE object_rows SET variable = 'other'", "variable other"),
    ("UPDATE types SET name = 'struct other'", "first type"),
    ("UPDATE field_rows SET name = name || '0'", "first field"),
])
def test_the_judge_notices_a_false_name(lie, fault):
    for compiler in COMPILERS["c"]:
        tool(compiler)
    liar = Path("liar")
    liar.write_text(f'#!/bin/sh\n"{LOADSTONE}" "$@" || exit\n'
                    f'[ "$1" != record ] || "{tool("sqlite3")}" faults.db "{lie}"\n')
    liar.chmod(0o755)
    seed = SEEDS["c"].split(",")[0]
    totals, said = check(seed, "--sources", "faults", loadstone=liar)
    assert totals["faults"]["wrong"] > 0.3 * totals["faults"]["samples"]
    assert f", {fault}: " in said and f"--seeds {seed}\n" in said
    assert Path("kept", seed, "program.c").exists()
