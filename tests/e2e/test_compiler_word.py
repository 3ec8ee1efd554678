"""The benchmark that holds names against clang's own agrees with right ones, and catches others."""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys

import pytest

from harness import ROOT, tool

NAMES = ROOT / "tests/workloads/names"


def check(*arguments):
    command = [sys.executable, ROOT / "tests/bench/compiler_word/check.py", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def counted(*arguments):
    result = json.loads(check(arguments[0], "--json", *arguments[1:]))
    return {outcome: sum(reasons.values()) for outcome, reasons in result["totals"].items()}, result


def build(compiler, source):
    tool("objdump")
    check("wrap", "words", "--clang", tool("clang"))
    subprocess.run([f"words/{compiler}", "-D_GNU_SOURCE", f"-I{ROOT}/include", "-pthread",
                    NAMES / source, "-o", "program"], check=True)


def spoiled(statement):
    shutil.copy("words/loadstone.db", "spoiled.db")
    with contextlib.closing(sqlite3.connect("spoiled.db")) as db, db:
        db.execute(statement)
    return counted("compare", "words", "spoiled.db")


@pytest.mark.parametrize("compiler, source, case, struct, field, other", [
    ("cc", "structures.c", ["list", "0.1"], "node", "next", ("key", 0)),
    ("c++", "containers.cpp", ["vector"], "shapes::Circle", "radius", ("id", 8)),
])
def test_right_names_agree_and_wrong_ones_differ(compiler, source, case, struct, field, other):
    build(compiler, source)
    right, _ = counted("run", "words", "--", "./program", *case)
    assert right["agree"] > 0.8 * sum(right.values())
    assert right["differ"] == 0

    for change, reason in [(f"offset = {other[1]}, name = '{other[0]}'", "another field"),
                           ("name = 'other'", "our struct has no such field there")]:
        wrong, result = spoiled(f"UPDATE field_rows SET {change} WHERE name = '{field}'")
        assert wrong["differ"] > 0.3 * right["agree"]
        first = result["places"][0]
        assert first["compiler"] == f"{struct}.{field}" and first["reason"] == reason
        assert first["file"].endswith(source) and first["source"]


def test_a_field_in_raw_storage_is_not_its_first_byte():
    build("c++", "raw_storage.cpp")
    right, _ = counted("run", "words", "--", "./program")
    assert right["agree"] > 20
    assert right["differ"] == 0
