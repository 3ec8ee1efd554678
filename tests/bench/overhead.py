"""How much slower a CPU-bound program runs while it is recorded at default settings."""

import random
from pathlib import Path

from figures import LOADSTONE, Command, Cost, Figure, cost, interleaved, paired_ratio

# Many short runs, since a shared machine drifts by more than the effect within seconds.
ROUNDS = 101
# The shell times xz itself, so that a recorder's start and finish are left out.
TIMED = ["bash", "-c", "TIMEFORMAT=%R; { time xz -6 -T1 <input >/dev/null; } 2>elapsed"]


def timed(recorder: Command) -> Cost:
    whole = cost([*recorder, *TIMED])
    return Cost(float(Path("elapsed").read_text()), whole.cpu_s, whole.peak_mb)


def slowdown(runs: list[Cost], bare: list[Cost]) -> float:
    return paired_ratio(runs, bare) - 1


def measure() -> list[Figure]:
    dice = random.Random(1)
    words = [dice.randbytes(dice.randrange(1, 6)).hex() for _ in range(20000)]
    Path("input").write_text(" ".join(dice.choices(words, k=120_000)))
    bare, control, ours, perf = interleaved(
        ROUNDS, lambda: timed([]), lambda: timed([]), lambda: timed([LOADSTONE, "record", "--"]),
        lambda: timed(["perf", "record", "-N", "-B", "-F", 1000, "-e", "cpu-clock:u", "--"]))
    return [Figure(f"Slowdown of `xz -6`, heap tracking on, median of {ROUNDS} pairs",
                   f"{slowdown(ours, bare):+.1%}",
                   f"`perf record` at 1 kHz {slowdown(perf, bare):+.1%}; "
                   f"bare against bare {slowdown(control, bare):+.1%}",
                   f"{1 + slowdown(ours, bare):.3f} x bare", "at most 3%",
                   slowdown(ours, bare) <= 0.03)]
