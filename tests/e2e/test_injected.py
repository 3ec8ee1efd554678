"""Allocations and system calls fail, one call stack at a time: no crash and, under ASan, no leak.

A seeded few of the stacks are tried. FAULT_SWEEP=N tries N of each command's.
"""

import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import BUILD, Capture, record, run, started, tool, workload

EXAMPLE = BUILD / "examples" / "false_sharing"
COMMANDS = {
    "record": ["record", "-g", "-F", 10000, "--first-touch", "--",
               workload("touch"), "threads", 2, 99],
    "watch": ["record", "--watch", "counter", "--", workload("watched"), 10],
    "attach": ["record", "--source", "faults", "--duration", 0.01, "-p"],
    "import": ["import", "perf.data"],
    "analyze": ["analyze"],
    "report": ["report"],
    "json": ["report", "code", "--format", "json", "--time", "0,9"],
    "numa": ["report", "numa"],
    "sql": ["sql", "SELECT * FROM samples LIMIT 3"],
    "html": ["html", "-o", "page.html"],
    "diff": ["diff", "loadstone.db", "loadstone.db"],
    "merge": ["merge", "-o", "merged.db", "loadstone.db"],
    "export": ["export", "--format", "pprof", "-o", "profile"],
    "doctor": ["doctor", "--format", "json"],
}


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return record("--duration", 0.3, "--", EXAMPLE,
                  output=tmp_path_factory.mktemp("input") / "loadstone.db")


@pytest.fixture(scope="module")
def target():
    with started(workload("touch"), "idle", 2, 1) as process:
        yield process


def run_failing(name, at, capture, target):
    folder = Path(f"{name}-{at}")
    folder.mkdir()
    shutil.copy(capture.path, folder)
    if name == "import":
        shutil.copy("perf.data", folder)
    arguments = COMMANDS[name] + [target.pid] * (name == "attach")
    done = run(*arguments, program=BUILD / "loadstone-faulty", status=None, cwd=folder,
               env={"FAULT_AT": str(at), "FAULT_LOG": "log"}, timeout=60)
    fine = done.returncode == 0 or done.returncode in (1, 2, 125) and "loadstone: " in done.stderr
    assert fine and "Sanitizer" not in done.stderr, f"FAULT_AT={at}: {done.stderr}"
    assert not list(folder.glob("*.tmp*")), f"FAULT_AT={at}"
    assert Capture(folder / "loadstone.db").value("PRAGMA quick_check") == "ok"
    stacks = int((folder / "log").read_text())
    shutil.rmtree(folder)
    return done.returncode, stacks


@pytest.mark.parametrize("name", COMMANDS)
def test_each_failure_is_survived(name, capture, target):
    if name == "import":
        run("record", "-e", "minor-faults:u", "-c", 1, "-d", "-N", "-o", "perf.data", "--",
            workload("flood"), 100, program=tool("perf"))
    status, stacks = run_failing(name, 0, capture, target)
    assert status == 0 and stacks > 20
    tries = min(stacks, int(os.environ.get("FAULT_SWEEP", 10)))
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda at: run_failing(name, at, capture, target),
                                random.Random(1).sample(range(1, stacks + 1), tries)))
    assert any(status for status, _ in results)
