"""What every benchmark shares: running a command under measurement, and the figures it gives."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LOADSTONE_BUILD", ROOT / "build")).resolve()
LOADSTONE = BUILD / "loadstone"
VIEWS = sorted(path.stem for path in (ROOT / "analyzer" / "present" / "views").glob("*.c"))

Command = Sequence[str | int | Path]


@dataclass(frozen=True)
class Figure:
    """One line of the results. `met` is None where there is no target."""

    work: str
    ours: str
    peer: str
    ratio: str
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Cost:
    """CPU time and memory include the children that the command waited for."""

    wall_s: float
    cpu_s: float
    peak_mb: float


def workload(name: str) -> Path:
    return BUILD / "tests" / "workloads" / name


def cost(command: Command, stdin: Path | None = None,
         env: Mapping[str, str] | None = None) -> Cost:
    """Runs a command in the current folder, which is a scratch one, and discards its output."""
    with tempfile.TemporaryFile() as errors, open(stdin or os.devnull, "rb") as source:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdin=source,
                                   stdout=subprocess.DEVNULL, stderr=errors,
                                   env={**os.environ, **(env or {})})
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode(errors='replace')}")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def interleaved(rounds: int, *runs: Callable[[], Cost]) -> list[list[Cost]]:
    """Takes turns, in shuffled order, so that a drifting machine affects every run alike."""
    costs: list[list[Cost]] = [[] for _ in runs]
    dice = random.Random(1)
    for _ in range(rounds):
        for index in dice.sample(range(len(runs)), len(runs)):
            costs[index].append(runs[index]())
    return costs


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(each.wall_s for each in costs),
                statistics.median(each.cpu_s for each in costs),
                statistics.median(each.peak_mb for each in costs))


def paired_ratio(costs: Sequence[Cost], baseline: Sequence[Cost]) -> float:
    """The median ratio of wall times within a round, which a drifting machine hardly moves."""
    return statistics.median(a.wall_s / b.wall_s for a, b in zip(costs, baseline))
