"""A cut capture is never read as whole, and -o destroys nothing that cannot be made again."""

import os
import shutil
from pathlib import Path

import pytest

from harness import run, tool
from made_up import loads_and_stores


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("kept", [-1, -3000, -4096, -5000, 60])
def test_a_cut_capture_is_damaged_in_every_command(kept):
    Path("cut.db").write_bytes(loads_and_stores().path.read_bytes()[:kept])
    before = contents()
    for command in ("report -i cut.db", "analyze -i cut.db", "html -i cut.db -o page.html",
                    "export -i cut.db --format csv", "sql -i cut.db VALUES(1)",
                    "diff test.db cut.db", "merge -o both.db test.db cut.db"):
        assert "cut.db is damaged" in run(*command.split(), status=1).stderr
    assert contents() == before


@pytest.mark.parametrize("command", ["html", "export --format csv"])
def test_a_report_replaces_only_what_a_report_could_be(command):
    loads_and_stores()
    shutil.copy("test.db", "other.db")
    shutil.copy(tool("true"), "program")
    os.link("other.db", "hard")
    os.symlink("other.db", "soft")
    before = contents()
    for name in ("test.db", "other.db", "hard", "soft", "other.db-wal", "perf.data", "program"):
        assert name in run(*command.split(), "-i", "test.db", "-o", name, status=1).stderr
    assert contents() == before
    for _ in range(2):
        run(*command.split(), "-i", "test.db", "-o", "result")


@pytest.mark.parametrize("command, status", [
    ("record -o {} -- true", 125), ("import perf.data -o {}", 1), ("merge -o {} test.db", 1)])
def test_a_capture_replaces_neither_perf_data_nor_a_program(command, status):
    loads_and_stores()
    for name in ("other.data", "notes.old"):
        shutil.copy("perf.data", name)
    Path("notes").write_text("would become notes.old")
    shutil.copy(tool("true"), "program")
    before = contents()
    for name in ("other.data", "program", "test.db-wal", "notes"):
        assert "will not overwrite" in run(*command.format(name).split(), status=status).stderr
    assert contents() == before
