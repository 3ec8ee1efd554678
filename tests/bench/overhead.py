"""How much slower a CPU-bound program runs while it is recorded at default settings."""

import random
from functools import partial
from pathlib import Path

from figures import LOADSTONE, Command, Cost, Figure, cost, interleaved, paired_ratio

ROUNDS = 21
RECORDERS: list[Command] = [
    [], [], [LOADSTONE, "record", "--"],
    ["perf", "record", "-N", "-B", "--no-bpf-event", "-F", 1000, "-e", "cpu-clock:u", "--"]]


def timed(recorder: Command, program: str) -> Cost:
    """The shell times the program itself, so that a recorder's start and finish are left out."""
    script = f"TIMEFORMAT=%R; {{ time {program} >/dev/null; }} 2>elapsed"
    whole = cost([*recorder, "bash", "-c", script])
    return Cost(float(Path("elapsed").read_text()), whole.cpu_s, whole.peak_mb)


def slowdown(name: str, program: str) -> Figure:
    bare, *others = interleaved(ROUNDS, *(partial(timed, each, program) for each in RECORDERS))
    control, ours, perf = (paired_ratio(runs, bare) - 1 for runs in others)
    return Figure(f"Slowdown of `{name}`, heap tracking on, median of {ROUNDS} pairs",
                  f"{ours:+.1%}", f"`perf record` {perf:+.1%}; bare against bare {control:+.1%}",
                  f"{1 + ours:.3f} x bare", "under 2%", ours < 0.02)


def measure() -> list[Figure]:
    dice = random.Random(1)
    words = [dice.randbytes(dice.randrange(1, 6)).hex() for _ in range(20000)]
    Path("input").write_text(" ".join(dice.choices(words, k=120_000)))
    # md5sum is one chain of dependent instructions, which a host's other tenants hardly disturb.
    return [slowdown("md5sum", "md5sum $(yes input | head -1200)"),
            slowdown("xz -6", "xz -6 -T1 <input")]
