"""Recording, importing and reporting millions of samples."""

import contextlib
import sqlite3
import subprocess
from pathlib import Path

import pebs_file
from figures import BUILD, LOADSTONE, Command, Cost, Figure, cost, interleaved, median, workload

FAULTS = 2_000_000
ROUNDS = 5
IMPORT_SPEED_UP = 6
RING_SAMPLES_A_SECOND = 1.5e6
PERF_RECORD: Command = ["perf", "record", "-N", "-e", "minor-faults:u", "-c", 1, "-d",
                        "--phys-data", "-W", "-m", 4096, "--"]
PERF_REPORT: Command = ["perf", "report", "--mem-mode", "--stdio"]
PERF_SCRIPT: Command = ["perf", "script", "-F", "comm,pid,tid,time,event,ip,sym,dso,addr,phys_addr,"
                        "weight,data_src"]
RECORD: Command = [LOADSTONE, "record", "--source", "faults", "--"]
IMPORT: Command = [LOADSTONE, "import", "perf.data", "-o", "imported.db"]


def fresh(output: str, command: Command) -> Cost:
    """Neither tool is charged for removing an earlier run's file."""
    for name in (output, f"{output}.old"):
        Path(name).unlink(missing_ok=True)
    return cost(command)


def totals(path: str) -> tuple[int, int]:
    with contextlib.closing(sqlite3.connect(path)) as db:
        samples, lost = db.execute("SELECT samples, lost FROM captures").fetchone()
    return samples, lost


def measure_recording() -> list[Figure]:
    flood: Command = [workload("flood"), FAULTS]
    losses = []

    def record() -> Cost:
        spent = fresh("loadstone.db", [*RECORD, *flood])
        losses.append(totals("loadstone.db")[1])
        return spent

    ours, theirs = map(median, interleaved(
        ROUNDS, record, lambda: fresh("perf.data", [*PERF_RECORD, *flood])))
    their_report = median([cost(PERF_REPORT) for _ in range(3)]).wall_s
    report = median([cost([LOADSTONE, "report"]) for _ in range(9)]).wall_s
    both, their_both = ours.wall_s + report, theirs.wall_s + their_report
    size = Path("loadstone.db").stat().st_size / FAULTS
    their_size = Path("perf.data").stat().st_size / FAULTS
    return [
        Figure("Recording 2 M faults, and the first report", f"{both:.2f} s, {sum(losses)} lost",
               f"`perf record`, `perf report` {their_both:.2f} s",
               f"{both / their_both:.2f} x the time", "no slower, none lost",
               both <= their_both and not sum(losses)),
        Figure("Their file, rollups included", f"{size:.1f} bytes a sample",
               f"perf.data {their_size:.1f}", f"{size / their_size:.2f} x", "at most 48",
               size <= 48)]


def measure_import(samples: str, rounds: int) -> Figure:
    ours, theirs = map(median, interleaved(rounds, lambda: fresh("imported.db", IMPORT),
                                           lambda: cost(PERF_SCRIPT)))
    return Figure(f"Importing and naming {samples}", f"{ours.wall_s:.2f} s",
                  f"`perf script` {theirs.wall_s:.2f} s",
                  f"{theirs.wall_s / ours.wall_s:.1f} x the speed", f"{IMPORT_SPEED_UP} x",
                  theirs.wall_s >= IMPORT_SPEED_UP * ours.wall_s)


def measure() -> list[Figure]:
    figures = [*measure_recording(), measure_import("perf's 2 M faults", ROUNDS)]
    for with_callers, samples in ((False, "2 M PEBS-like samples of 64 threads"),
                                  (True, "the same with call chains")):
        pebs_file.write(Path("perf.data"), LOADSTONE, FAULTS, with_callers)
        figures.append(measure_import(samples, 3))
    return figures


def stages(faults: int) -> dict[str, Cost]:
    flood: Command = [workload("flood"), faults]
    costs = {"record": fresh("loadstone.db", [*RECORD, *flood]),
             "report": cost([LOADSTONE, "report"])}
    Path("loadstone.db").unlink()
    fresh("perf.data", [*PERF_RECORD, *flood])
    return costs | {"import": fresh("imported.db", IMPORT)}


def measure_scale() -> list[Figure]:
    small_runs = [stages(FAULTS) for _ in range(3)]
    figures = []
    for name, large in stages(10 * FAULTS).items():
        small = median([costs[name] for costs in small_runs])
        figures.append(Figure(
            f"`{name}` of 20 M samples", f"{large.wall_s:.2f} s, {large.peak_mb:.0f} MB",
            f"2 M: {small.wall_s:.2f} s, {small.peak_mb:.0f} MB",
            f"{large.wall_s / small.wall_s:.1f} x the time", "11 x, under 300 MB",
            large.wall_s <= 11 * small.wall_s and large.peak_mb < 300))
    return figures


def replayed_rate(rings: int) -> float:
    Path("replayed.db").unlink(missing_ok=True)
    return float(subprocess.check_output([BUILD / "tests" / "bench" / "replay_rings", str(rings),
                                          "5000000", "replayed.db"]))


def measure_rings() -> list[Figure]:
    few, many = (sorted(replayed_rate(rings) for _ in range(3))[1] for rings in (2, 256))
    analysis = cost([LOADSTONE, "analyze", "-i", "replayed.db"])
    size, record_bytes = Path("replayed.db").stat().st_size / 5e6, 80
    return [Figure("PEBS-like samples taken from 256 replayed rings",
                   f"{many / 1e6:.2f} M a second", f"from 2 rings: {few / 1e6:.2f} M",
                   f"{many / few:.2f} x", f"{RING_SAMPLES_A_SECOND / 1e6} M",
                   many >= RING_SAMPLES_A_SECOND),
            Figure("Their file, rollups included", f"{size:.1f} bytes a sample",
                   f"the records, as perf.data has them: {record_bytes}",
                   f"{size / record_bytes:.2f} x", "no larger", size <= record_bytes),
            Figure("Analysing them: an hour of 256 threads",
                   f"{analysis.wall_s:.1f} s, {analysis.peak_mb:.0f} MB", "", "", "under 300 MB",
                   analysis.peak_mb < 300)]
