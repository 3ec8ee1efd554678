#!/usr/bin/env python3
"""Checks loadstone's types and fields on any C or C++ project, against clang's own.

    check.py wrap DIR                       writes the compilers DIR/cc and DIR/c++
    make CC=$PWD/DIR/cc CXX=$PWD/DIR/c++    or any other way to build the project
    check.py run DIR -- COMMAND...          records it in DIR/loadstone.db, and compares
    check.py compare DIR CAPTURE            compares a capture that was recorded otherwise

It needs clang, objdump, and a build of loadstone in build/ (or LOADSTONE_BUILD).
"""

import argparse
import collections
import contextlib
import json
import linecache
import os
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import wrapper
from layouts import Layouts, without_arguments
from program import Binary
from unit import Unit
from verdict import AGREE, DIFFER, UNDECIDED, UNNAMED, Name, Verdict, judge

BUILD = Path(os.environ.get("LOADSTONE_BUILD", Path(__file__).resolve().parents[3] / "build"))
# The stack traffic of calls is not the source's.
SAMPLES = """
SELECT m.path, i.offset, n.function, n.file, n.line, y.name, f.name, f.offset, f.size, count(*)
FROM named_rows s
JOIN accesses a ON a.id = s.access_id
JOIN events e ON e.id = a.event_id AND NOT e.first_touch
JOIN instructions i ON i.id = s.instruction_id AND i.role = 'access'
JOIN modules m ON m.id = i.module_id
LEFT JOIN instruction_names n ON n.instruction_id = i.id
LEFT JOIN types y ON y.id = s.type_id
LEFT JOIN field_rows f ON f.id = s.field_id
WHERE coalesce(y.name, '') NOT IN ('(return address)', '(saved register)')
GROUP BY i.id, y.id, f.id
"""


@dataclass(frozen=True)
class Place:
    verdict: Verdict
    ours: str
    instruction: str
    function: str | None
    file: str | None
    line: int | None


def is_wrapped(path: str) -> bool:
    """Disassembling is slow, and pointless for what clang had no part in."""
    return os.path.isfile(path) and b"clang version" in Path(path).read_bytes()


def tally(folder: Path, capture: Path) -> collections.Counter[Place]:
    layouts = Layouts([Unit(path) for path in sorted(folder.glob("*.mir"))])
    if not layouts.units:
        sys.exit(f"nothing was compiled into {folder}: build with {folder}/cc or {folder}/c++")
    with contextlib.closing(sqlite3.connect(f"{capture.resolve().as_uri()}?mode=ro",
                                            uri=True)) as db:
        rows = db.execute(SAMPLES).fetchall()
    binaries = {path: Binary(path, layouts) for path in {row[0] for row in rows}
                if is_wrapped(path)}
    places: collections.Counter[Place] = collections.Counter()
    for path, offset, function, file, line, type_name, field, start, size, samples in rows:
        word = binaries[path].word_at(offset) if path in binaries else None
        if not word:
            continue
        verdict = judge(layouts, type_name and Name(type_name, field, start, size), word)
        ours = ".".join(filter(None, [type_name, field]))
        instruction = f"{Path(path).name}+{offset:#x}"
        places[Place(verdict, ours, instruction, function, file, line)] += samples
    if not places:
        sys.exit(f"no sample is of an access in code that was compiled into {folder}")
    return places


def totals(places: collections.Counter[Place]) -> dict[str, dict[str, int]]:
    reasons: dict[str, collections.Counter[str]] = {
        outcome: collections.Counter() for outcome in (AGREE, DIFFER, UNDECIDED, UNNAMED)}
    for place, samples in places.items():
        reasons[place.verdict.outcome][place.verdict.reason] += samples
    return {outcome: dict(counts.most_common()) for outcome, counts in reasons.items()}


def show(places: collections.Counter[Place], outcome: str, top: int, as_json: bool) -> None:
    listed = [{"samples": samples, "ours": place.ours, "compiler": place.verdict.theirs,
               "reason": place.verdict.reason, "function": place.function, "file": place.file,
               "line": place.line, "instruction": place.instruction,
               "source": linecache.getline(place.file or "", place.line or 0).strip()}
              for place, samples in places.most_common() if place.verdict.outcome == outcome][:top]
    if as_json:
        print(json.dumps({"totals": totals(places), "places": listed}))
        return
    for each, reasons in totals(places).items():
        print(f"{sum(reasons.values()):8,} {each}")
        for reason, samples in reasons.items():
            print(f"{samples:16,} {reason}")
    for row in listed:
        names = "{samples:8,} {ours}; the compiler: {compiler} ({reason})".format(**row)
        print(f"\n{without_arguments(names)}\n         {row['instruction']}",
              f"{without_arguments(str(row['function']))} ({Path(str(row['file'])).name}:"
              f"{row['line']}): {row['source']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    actions = parser.add_subparsers(dest="action", required=True)
    wrap, run, compare = (actions.add_parser(name) for name in ("wrap", "run", "compare"))
    for action in (wrap, run, compare):
        action.add_argument("folder", type=Path)
    wrap.add_argument("--clang", default="clang")
    run.add_argument("command", nargs="+")
    compare.add_argument("capture", type=Path)
    for action in (run, compare):
        action.add_argument("--list", choices=[DIFFER, UNDECIDED, UNNAMED], default=DIFFER)
        action.add_argument("--top", type=int, default=20, help="how many places to list")
        action.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if options.action == "wrap":
        wrapper.install(options.folder, options.clang)
        return
    if options.action == "run":
        options.capture = options.folder / "loadstone.db"
        options.capture.unlink(missing_ok=True)
        if subprocess.call([BUILD / "loadstone", "record", "--source", "timer", "-F", "10000",
                            "-o", options.capture, "--", *options.command], stdout=sys.stderr):
            sys.exit("the command or its recording failed")
    if not options.capture.is_file():
        sys.exit(f"there is no capture {options.capture}")
    show(tally(options.folder, options.capture), options.list, options.top, options.json)


if __name__ == "__main__":
    main()
