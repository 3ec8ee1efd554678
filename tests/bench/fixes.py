"""What `loadstone try` says of fixes that are known to help, and of one that cannot."""

import json
import subprocess
from functools import partial

from figures import LOADSTONE, Command, Figure, cost, interleaved, median, workload

SUBJECTS = workload("fix_subjects")


def tried(work: str, expected: str, options: Command, command: Command) -> Figure:
    """The peer is the command alone, which shows what the run without the fix pays for."""
    cost([LOADSTONE, "record", "--", *command])
    words = [str(word) for word in [LOADSTONE, "try", "--format", "json", *options, "--", *command]]
    [row] = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["rows"]
    [bare] = interleaved(5, partial(cost, command))
    return Figure(f"`try` of {row['fix']} on {work}",
                  f"{row['wall_ns'] / 1e9:.2f} s without, {row['fixed_wall_ns'] / 1e9:.2f} s with; "
                  f"{row['verdict']} after {row['pairs']} pairs",
                  f"bare {median(bare).wall_s:.2f} s",
                  f"{row['speedup']:.2f} x ({row['speedup_low']:.2f} to {row['speedup_high']:.2f})",
                  expected, row["verdict"] == expected)


def measure() -> list[Figure]:
    return [
        tried("a chase over 512 MiB", "faster", [], [SUBJECTS, "chase", 512, 10_000_000]),
        tried("two falsely shared heap counters", "faster", [], [SUBJECTS, "counters", 30_000_000]),
        tried("a chase over 1 MiB, where it cannot help", "inconclusive",
              ["--fix", "align", "--object", "cycle"], [SUBJECTS, "chase", 1, 100_000_000])]
