"""Writes format-N.tar.xz, the small captures that tests/e2e/test_formats.py holds later builds to.

    LOADSTONE_BUILD=BUILD_OF_THE_RELEASE python3 tests/released/make.py

Run it once for each released format, as root, with a stripped copy of the release so that no path
of its build gets into the captures. The profiled program is left out on purpose.
"""

import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))

from harness import LOADSTONE, Capture, compile_program, record, run, started  # noqa: E402
from made_up import LOAD_RAM, LOADS, STORE_L1, STORES, A  # noqa: E402
from perf_data import SECOND, file_form, imported, machine  # noqa: E402


def pebs_on_two_nodes():
    records = [LOADS.comm(SECOND, "made-up"), LOADS.mmap(SECOND, A, 1 << 20, "/data/a")]
    for n in range(60):
        event, source = (STORES, STORE_L1) if n % 3 == 0 else (LOADS, LOAD_RAM)
        records.append(event.sample(SECOND + n * 10**6, A + 8 * n, weight=200 + n, data_src=source,
                                    cpu=n % 8, tid=7 + n % 2))
    nodes = {0: ("0-3", 0b01), 1: ("4-7", 0b10)}
    imported(file_form([LOADS, STORES], records, machine([LOADS, STORES], nodes=nodes)),
             output="pebs.db")


def killed():
    """Leaves a WAL, and no names."""
    with started(LOADSTONE, "record", "-o", "killed.db", "--source", "faults", "--",
                 "sh", "-c", "./call_paths; read line"):
        time.sleep(1)


def main():
    with tempfile.TemporaryDirectory(prefix="captures-", dir="/tmp") as folder:
        os.chdir(folder)
        compile_program("call_paths", "call_paths.c", flags=(
            "-O0", "-g", "-fno-omit-frame-pointer", f"-ffile-prefix-map={HERE.parents[1]}=."))
        record("-g", "--first-touch", "--", "./call_paths", 100_000_000, output="timer.db")
        record("-g", "--source", "faults", "--", "./call_paths", output="faults.db")
        record("--watch", "totals", "--", "./call_paths", 400, output="watch.db")
        pebs_on_two_nodes()
        run("merge", "-o", "merged.db", "faults.db", "pebs.db")
        killed()
        version = Capture("timer.db").value("PRAGMA user_version")
        with tarfile.open(HERE / f"format-{version}.tar.xz", "w:xz") as archive:
            for name in [*sorted(Path().glob("*.db")), "killed.db-wal"]:
                archive.add(name)


if __name__ == "__main__":
    # A name of its own for the host keeps the real one out of the captures.
    if socket.gethostname() == "example":
        main()
    else:
        subprocess.run(["unshare", "--uts", "sh", "-c", 'hostname example && exec "$@"', "-",
                        sys.executable, __file__], check=True)
