#!/usr/bin/env python3
"""Generates programs from seeds, records them, and judges every name. See docs/checking-names.md.

The exit status is 1 if a name is wrong, and 2 if a program could not be built or recorded.
"""

import argparse
import contextlib
import dataclasses
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import c_program
import rust_program
from judge import Judge, Sample, Verdict
from model import Program
from truth import Truth

HERE = Path(__file__).resolve().parent
SOURCES = ["faults", "timer", "watch"]
COLUMNS = ["samples", "named", "typed", "wrong", "heap", "variable", "held"]
MOST_FAULTS_SHOWN = 8


@dataclass
class Outcome:
    seed: int
    language: str
    command: str = ""
    counts: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # source, kind, column
    faults: Counter[str] = field(default_factory=Counter)
    error: str = ""


def generate(seed: int) -> Program:
    program = Program(seed)
    (rust_program if program.language == "rust" else c_program).write(program)
    return program


def execute(command: list[str], folder: Path, **environment: str) -> str:
    return subprocess.run(command, cwd=folder, env={**os.environ, **environment}, check=True,
                          capture_output=True, text=True, errors="replace").stdout


def source_options(program: Program, source: str) -> list[str]:
    """Empty if the program has nothing for this source."""
    if source != "watch":
        return ["--source", source, *(["-F", "10000"] if source == "timer" else [])]
    kind = "static" if program.language == "rust" else "global"  # those with a plain symbol
    return next((["--source", source, "--watch", f"{part.variable}+32/32:rw"]
                 for phase in program.phases for part in phase.parts if part.kind == kind), [])


def judge_capture(options: argparse.Namespace, program: Program, folder: Path, source: str,
                  outcome: Outcome) -> None:
    judge = Judge(program, Truth(program, folder / f"{source}.truth"), source)
    columns = ", ".join(each.name for each in dataclasses.fields(Sample))
    with contextlib.closing(sqlite3.connect(folder / f"{source}.db")) as db:
        samples = [Sample(*row) for row in db.execute(f"SELECT {columns} FROM samples")]
    by_object: defaultdict[int | None, list[tuple[Sample, Verdict]]] = defaultdict(list)
    for sample in samples:
        if not (verdict := judge.sample(sample)):
            continue
        in_heap = bool(verdict.part and verdict.part.storage == "heap")
        for column, count in zip(COLUMNS, [1, verdict.named, verdict.typed, bool(verdict.fault),
                                           in_heap, in_heap and bool(sample.variable),
                                           verdict.held]):
            outcome.counts[source, verdict.kind, column] += count
        if not judge.names_mapping(sample):
            by_object[sample.object_id].append((sample, verdict))
        if verdict.fault:
            outcome.faults[f"{source}, {verdict.kind}, {verdict.fault}; named {sample.object}, "
                           f"{sample.type}, {sample.field} at {sample.function}:{sample.line}"] += 1

    report = execute([options.loadstone, "report", "-i", f"{source}.db", "--top", "all",
                      "--format", "json"], folder)
    for row in json.loads(report)["rows"]:
        judged = by_object[row["object_id"]]
        if not (kind := next((verdict.kind for _, verdict in judged if verdict.part), None)):
            continue
        fault = judge.first_names(row["type"], row["field"], judged)
        outcome.counts[source, kind, "objects"] += 1
        outcome.counts[source, kind, "wrong_objects"] += bool(fault)
        if fault:
            outcome.faults[f"{source}, {kind}, {fault}; named {row['object']}, {row['type']}, "
                           f"{row['field']}"] += row["samples"]


def check(options: argparse.Namespace, work: Path, seed: int) -> Outcome:
    program = generate(seed)
    outcome = Outcome(seed, program.language)
    folder = work / str(seed)
    folder.mkdir()
    (folder / program.file_name).write_text("\n".join(program.lines) + "\n")
    for name in ("truth.h", "truth.o"):
        shutil.copy(work / name, folder)
    is_rust = program.language == "rust"
    command = [options.rustc if is_rust else program.compiler, *program.flags, program.file_name,
               "-Clink-arg=truth.o" if is_rust else "truth.o", *(["-Clink-arg=-lc"] * is_rust),
               "-o", "program"]
    outcome.command = shlex.join(command)
    try:
        execute(command, folder)
        for source in options.sources:
            if chosen := source_options(program, source):
                execute([options.loadstone, "record", "-o", f"{source}.db", *chosen, "--",
                         "./program"], folder, TRUTH_FILE=f"{source}.truth", TRUTH_SOURCE=source)
                judge_capture(options, program, folder, source, outcome)
    except subprocess.CalledProcessError as error:
        outcome.error = f"{shlex.join(error.cmd)} exited with {error.returncode}:\n{error.stderr}"
    except FileNotFoundError as error:
        outcome.error = f"{error.filename} was not found"
    if outcome.faults or outcome.error or options.keep_all:
        shutil.copytree(folder, options.keep / str(seed), dirs_exist_ok=True)
    shutil.rmtree(folder)
    return outcome


def print_failure(options: argparse.Namespace, outcome: Outcome) -> None:
    print(f"seed {outcome.seed}: {outcome.command}, kept in {options.keep / str(outcome.seed)}")
    for fault, count in outcome.faults.most_common(MOST_FAULTS_SHOWN):
        print(f"{count:7}  {fault}")
    if outcome.error:
        print(outcome.error)
    print(f"  again: {sys.argv[0]} --loadstone {options.loadstone} --seeds {outcome.seed}\n",
          flush=True)


def add_up(outcomes: list[Outcome]) -> dict[str, dict[str, Counter[str]]]:
    totals: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for outcome in outcomes:
        for (source, kind, column), count in outcome.counts.items():
            for table, row in [("kind", kind), ("language", outcome.language), ("source", source),
                               ("total", "all")]:
                totals[table][row][column] += count
    return totals


def print_totals(totals: dict[str, dict[str, Counter[str]]]) -> None:
    for table, rows in totals.items():
        print(f"{table:14} samples   named   typed   wrong  of named  objects  wrong"
              "    heap  variable  holder")
        for name, row in sorted(rows.items()):
            print(f"{name:14}{row['samples']:8}{row['named'] / row['samples']:8.1%}"
                  f"{row['typed'] / row['samples']:8.1%}{row['wrong']:8}"
                  f"{row['wrong'] / max(row['named'], 1):10.3%}{row['objects']:9}"
                  f"{row['wrong_objects']:7}{row['heap']:8}"
                  f"{row['variable'] / max(row['heap'], 1):10.1%}"
                  f"{row['held'] / max(row['heap'], 1):8.1%}")
        print()


def seeds(text: str) -> list[int]:
    spans = [[int(end) for end in span.split("-")] for span in text.split(",")]
    return sorted({seed for span in spans for seed in range(span[0], span[-1] + 1)})


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=seeds, default="1-20", help="such as 1-1000 or 3,7")
    parser.add_argument("--jobs", type=int, default=1, help="programs to check at once")
    parser.add_argument("--loadstone", type=lambda path: str(Path(path).resolve()),
                        default=str(HERE.parents[1] / "build" / "loadstone"))
    parser.add_argument("--rustc", default="rustc")
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES)
    parser.add_argument("--languages", nargs="+", choices=["c", "c++", "rust"],
                        help="pass over the seeds of other languages")
    parser.add_argument("--keep", type=Path, default=HERE.parents[1] / "build" / "generated",
                        help="where the source, binary and captures of a failing seed go")
    parser.add_argument("--keep-all", action="store_true", help="keep the other seeds too")
    parser.add_argument("--json", type=Path, help="write the totals to this file too")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    chosen = [seed for seed in options.seeds
              if not options.languages or Program(seed).language in options.languages]
    outcomes = []
    with tempfile.TemporaryDirectory(prefix="loadstone-generator-") as path, \
            ProcessPoolExecutor(options.jobs) as pool:
        shutil.copy(HERE / "truth.h", path)
        execute(["cc", "-O2", "-fPIC", "-c", str(HERE / "truth.c")], Path(path))
        for outcome in pool.map(partial(check, options, Path(path)), chosen):
            outcomes.append(outcome)
            if outcome.faults or outcome.error:
                print_failure(options, outcome)
    totals = add_up(outcomes)
    print_totals(totals)
    if options.json:
        options.json.write_text(json.dumps(totals))
    wrong, failed = (sum(bool(each.faults) for each in outcomes),
                     sum(bool(each.error) for each in outcomes))
    print(f"{len(outcomes)} programs: {wrong} with a wrong name, {failed} that did not run")
    return 2 if failed else 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
