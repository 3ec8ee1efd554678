"""Reading captures of thousands of processes, threads, recordings, objects and types."""

import os
import pty
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from figures import LOADSTONE, ROOT, VIEWS, Command, Cost, Figure, cost, interleaved, median
from volume import PERF_RECORD, PERF_REPORT

MANY = 5000
ROUNDS = 3
# Shorter runs are mostly noise, so a ratio counts them as this long.
LEAST_CPU_S = 0.02
# Ten times the job, with room for a sort's logarithm and for data that outgrows the caches.
MOST_GROWTH = 15
QUERIES = sorted((ROOT / "contrib" / "queries").glob("*.sql"))

PRELUDE = """
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#define PAGE 4096
void *work(void *unused)
{
    volatile char *block = mmap(0, 4 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int page = 0; page < 4; page++)
        block[page * PAGE] = 1;
    *(volatile char *)malloc(2 * PAGE) = 1;
    return unused;
}
"""


def program(definitions: str, body: str) -> str:
    return f"{PRELUDE}{definitions}\nint main(void)\n{{\nwork(0);\n{body}\n}}\n"


def of_processes(count: int) -> str:
    return program("", f"for (int n = 0; n < {count}; n++)\n"
                       "if (fork()) wait(0); else _exit(work(0) != 0);")


def of_threads(count: int) -> str:
    return program("pthread_t thread;", f"for (int n = 0; n < {count}; n++)\n"
                   "pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);")


def of_functions(count: int, definition: str) -> str:
    """`definition` defines the function use{n}, and the data that it touches."""
    return program("\n".join(definition.format(n=n) for n in range(count)),
                   "\n".join(f"use{n}();" for n in range(count)))


def of_objects(count: int) -> str:
    """Half are globals, and half are heap sites."""
    return of_functions(count // 2, "char global{n}[2 * PAGE];\nvoid use{n}(void) {{\n"
                        "char *block{n} = malloc(2 * PAGE);\n"
                        "block{n}[PAGE] = global{n}[PAGE] = 1; }}")


def of_types(count: int) -> str:
    return of_functions(count, "struct type{n} {{ int head; char gap[PAGE]; long tail; }} one{n};\n"
                        "void use{n}(void) {{ one{n}.head = 1; one{n}.tail = 2; }}")


def recorded(write: Callable[[int], str], count: int) -> Path:
    name = f"{write.__name__}_{count}"
    Path(f"{name}.c").write_text(write(count))
    subprocess.check_call(["cc", "-g", "-pthread", f"{name}.c", "-o", name])
    cost([LOADSTONE, "record", "--source", "faults", "-o", f"{name}.db", "--", f"./{name}"])
    return Path(f"{name}.db")


def merged(count: int) -> Path:
    path = Path(f"merged_{count}.db")
    cost([LOADSTONE, "merge", "-o", path, *[recorded(of_processes, 0)] * count])
    return path


def browse(capture: Path) -> Cost:
    """`top -i`, up to its first report."""
    screen, terminal = pty.openpty()
    start = time.perf_counter()
    process = subprocess.Popen([LOADSTONE, "top", "-i", capture], stdin=terminal, stdout=terminal,
                               stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    with open(screen, "r+b", buffering=0) as keys:
        shown = b""
        while b"%" not in shown:
            shown += keys.read(4096)
        keys.write(b"q")
        _, process.returncode, usage = os.wait4(process.pid, 0)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime,
                usage.ru_maxrss / 1024)


def readings(capture: Path) -> dict[str, Callable[[], Cost]]:
    """Every command that reads a capture, by name."""
    exports = ["pprof", "folded", *(f"{form} --table {table}" for form in ("csv", "jsonl")
                                    for table in ("samples", "sums"))]
    commands: dict[str, Command] = {
        **{f"report {view}": ["report", view, "--format", "json", "-i", capture] for view in VIEWS},
        **{f"export {form}": ["export", "--format", *form.split(), "-i", capture]
           for form in exports},
        **{f"sql {query.stem}": ["sql", query.stem, "-i", capture] for query in QUERIES},
        "html": ["html", "-o", "page.html", "-i", capture],
        "diff": ["diff", capture, capture],
        "merge": ["merge", "-o", "twice.db", capture, capture],
    }
    return {"top -i": partial(browse, capture),
            **{name: partial(cost, [LOADSTONE, *words]) for name, words in commands.items()}}


def worst_growth(things: str, make: Callable[[int], Path], count: int = MANY) -> Figure:
    small, large = readings(make(count // 10)), readings(make(count))
    costs = {name: [median(runs) for runs in interleaved(ROUNDS, small[name], large[name])]
             for name in small}
    times = {name: many.cpu_s / max(few.cpu_s, LEAST_CPU_S) for name, (few, many) in costs.items()}
    memory = max(many.peak_mb / few.peak_mb for few, many in costs.values())
    worst = max(times, key=times.__getitem__)
    few, many = costs[worst]
    return Figure(f"The steepest of {len(costs)} commands on {count:,} {things} (`{worst}`)",
                  f"{many.cpu_s:.2f} s of CPU", f"on {count // 10}: {few.cpu_s:.2f} s",
                  f"{times[worst]:.1f} x the time; any, at most {memory:.1f} x the memory",
                  f"{MOST_GROWTH} x", max(times[worst], memory) <= MOST_GROWTH)


def beside_perf() -> list[Figure]:
    capture = recorded(of_processes, MANY)
    cost([*PERF_RECORD, f"./{capture.stem}"])
    names, ours = ["html", "report numa", "report summary"], readings(capture)
    *costs, theirs = map(median, interleaved(5, *(ours[name] for name in names),
                                             partial(cost, PERF_REPORT)))
    return [Figure(f"`{name}` on {MANY:,} processes",
                   f"{spent.cpu_s:.2f} s of CPU, {spent.peak_mb:.0f} MB",
                   f"`perf report --mem-mode` {theirs.cpu_s:.2f} s, {theirs.peak_mb:.0f} MB",
                   f"{spent.cpu_s / theirs.cpu_s:.2f} x the time", "2 s", spent.cpu_s <= 2)
            for name, spent in zip(names, costs)]


def measure() -> list[Figure]:
    return [*beside_perf(),
            worst_growth("processes", partial(recorded, of_processes)),
            worst_growth("threads", partial(recorded, of_threads)),
            worst_growth("merged captures", merged, 500),
            worst_growth("objects", partial(recorded, of_objects)),
            worst_growth("types", partial(recorded, of_types))]
