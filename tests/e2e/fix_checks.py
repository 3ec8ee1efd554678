"""Reads what `loadstone try` and the programs under it print."""

import json
import re
from pathlib import Path

from harness import run

CONTRACT = {"fix", "object", "bytes", "speedup", "speedup_low", "speedup_high", "verdict"}
ONE_PAIR = ("--runs", "1", "--show-output", "--format", "json")


def huge_page_mode():
    path = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    return re.search(r"\[(\w+)\]", path.read_text())[1] if path.exists() else "never"


def sightings(stderr):
    """Lines such as "array node0=5 huge=0", by name: one for each run, in order."""
    seen = {}
    for name, values in re.findall(r"^(\w+)((?: \w+=\d+)+)$", stderr, re.M):
        pairs = (value.split("=") for value in values.split())
        seen.setdefault(name, []).append({key: int(number) for key, number in pairs})
    return seen


class Tried:
    """One fix in one pair. `before` and `after` are what the two checking runs saw."""

    def __init__(self, done):
        [self.row] = json.loads(done.stdout)["rows"]
        assert CONTRACT <= set(self.row)
        self.seen = sightings(done.stderr)
        self.before = {name: runs[0] for name, runs in self.seen.items()}
        self.after = {name: runs[1] for name, runs in self.seen.items()}


def tried(capture, fix, name, *command, **options):
    return Tried(run("try", "-i", capture.path, "--fix", fix, "--object", name, *ONE_PAIR, "--",
                     *command, **options))
