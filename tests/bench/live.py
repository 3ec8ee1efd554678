"""`top` beside `perf top`, each attached in turn to one redis under load. It takes 12 minutes."""

import contextlib
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figures import LOADSTONE, Command, Figure

REDIS = os.environ.get("REDIS_SERVER", "redis-server")
TMUX = ["tmux", "-f", "/dev/null", "-S", "tmux.socket"]
MINUTE_S = 60


@dataclass(frozen=True)
class Watching:
    first_names_s: float
    cpu_share: float
    refresh_s: float
    resident_mb: list[float]  # after each minute


@contextlib.contextmanager
def running(*command: str) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def screen() -> str:
    return subprocess.check_output([*TMUX, "capture-pane", "-p"], text=True)


def cpu_s(pid: int) -> float:
    figures = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(figures[11]) + int(figures[12])) / os.sysconf("SC_CLK_TCK")


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def watch(command: Command, minutes: int) -> Watching:
    began = time.monotonic()
    pid = int(subprocess.check_output([*TMUX, "new-session", "-dP", "-F", "#{pane_pid}", "-x",
                                       "120", "-y", "40", "exec " + shlex.join(map(str, command))]))
    try:
        while not re.search(r"^[> ]+\d+\.\d+% .*\w", screen(), re.M):
            time.sleep(0.02)
        first_names_s = time.monotonic() - began
        sizes, screens = [], set()
        for minute in range(1, minutes + 1):
            while time.monotonic() - began < minute * MINUTE_S:
                time.sleep(0.25)
                screens.add(screen())
            sizes.append(resident_mb(pid))
        length_s = time.monotonic() - began
        return Watching(first_names_s, cpu_s(pid) / length_s, length_s / len(screens), sizes)
    finally:
        subprocess.run([*TMUX, "kill-server"], check=True)
        time.sleep(1)


def measure() -> list[Figure]:
    with running(REDIS, "--port", "0", "--unixsocket", "redis.socket", "--save", "") as pid:
        while not Path("redis.socket").exists():
            time.sleep(0.01)
        with running("redis-benchmark", "-s", "redis.socket", "-q", "-l", "-P", "16", "-r",
                     "1000000", "-n", "2000000", "-t", "set,get"):
            perf = watch(["perf", "top", "-F", 500, "-p", pid], 2)
            ours = watch([LOADSTONE, "top", "-p", pid], 10)
    early_mb, late_mb = ours.resident_mb[0], ours.resident_mb[-1]
    return [
        Figure("`top` on redis: the first names", f"{ours.first_names_s:.1f} s",
               f"`perf top` {perf.first_names_s:.1f} s",
               f"{ours.first_names_s / perf.first_names_s:.2f} x the time", "2 s",
               ours.first_names_s <= 2),
        Figure("Its use of a CPU", f"{ours.cpu_share:.1%}, every {ours.refresh_s:.1f} s",
               f"{perf.cpu_share:.1%}, every {perf.refresh_s:.1f} s",
               f"{ours.cpu_share / perf.cpu_share:.1f} x", "5%", ours.cpu_share < 0.05),
        Figure("Its memory after each minute",
               " ".join(f"{size:.0f}" for size in ours.resident_mb) + " MB",
               " ".join(f"{size:.0f}" for size in perf.resident_mb) + " MB",
               f"{late_mb / early_mb:.2f} x the first", "no more", late_mb <= early_mb),
    ]
