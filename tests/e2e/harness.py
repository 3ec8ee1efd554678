"""Runs loadstone as a user does, and reads its captures with stock SQLite."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LOADSTONE_BUILD", ROOT / "build"))
LOADSTONE = BUILD / "loadstone"
SHARED = ROOT.parent / "shared"
NOBODY = 65534


def workload(name):
    return BUILD / "tests" / "workloads" / name


def tool(name):
    """The path of a program that a test needs, preferring the distribution's; else skips."""
    path = shutil.which(name, path="/usr/bin:/usr/sbin") or shutil.which(name)
    if not path:
        pytest.skip(f"{name} is not installed")
    return path


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is not present")
    return path


def is_sanitized():
    return "LOADSTONE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def compile_program(output, *sources, compiler="gcc", flags=("-O2", "-g")):
    """Builds sources named relative to tests/workloads."""
    paths = [ROOT / "tests" / "workloads" / source for source in sources]
    extra = [] if "rustc" in compiler else ["-D_GNU_SOURCE", f"-I{ROOT}/include", "-pthread"]
    subprocess.run([tool(compiler), *paths, *flags, *extra, "-o", output], check=True)
    return Path(output).resolve()


def run(*arguments, status=0, env=None, program=LOADSTONE, **options):
    """Runs loadstone and checks its exit status, unless `status` is None."""
    options.setdefault("timeout", 240)
    if options.get("text", True):
        options.update(text=True, errors="replace")
    done = subprocess.run([program, *map(str, arguments)], capture_output=True,
                          env={**os.environ, **(env or {})}, **options)
    assert status is None or done.returncode == status, f"{done.returncode}: {done.stderr}"
    assert "names the samples died" not in str(done.stderr), done.stderr
    return done


def view_names():
    """The views that the program itself lists."""
    views = run("report", "--help").stdout.split("Views:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in views.splitlines()]


def unprivileged():
    """Options for run() that drop root. The build is copied here, where that user can reach it."""
    if os.geteuid() != 0:
        return {}
    for built in [LOADSTONE, *BUILD.glob("*.so")]:
        shutil.copy(built, ".")
    return {"program": Path.cwd() / "loadstone", "user": NOBODY, "group": NOBODY,
            "extra_groups": []}


class Capture:
    def __init__(self, path, done=None):
        self.path = Path(path).resolve()
        self.done = done

    def rows(self, query, *parameters):
        with contextlib.closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            return db.execute(query, parameters).fetchall()

    def value(self, query, *parameters):
        return self.rows(query, *parameters)[0][0]

    def count(self, condition="1", *parameters):
        return self.value(f"SELECT count(*) FROM samples WHERE {condition}", *parameters)

    def share(self, condition, among="1"):
        total = self.count(among)
        assert total, f"no sample has {among}"
        return self.count(f"({among}) AND ({condition})") / total

    def report(self, *arguments):
        return json.loads(run("report", *arguments, "-i", self.path, "--format", "json").stdout)

    def text(self, *arguments):
        return run("report", *arguments, "-i", self.path).stdout


def record(*arguments, output="test.db", **options):
    return Capture(output, run("record", "-o", output, *arguments, **options))


def open_files(pid, describe=Path.readlink):
    files = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # it has just been closed
            files.append(describe(descriptor))
    return files


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@contextlib.contextmanager
def started(*command, **options):
    """A process with pipes on stdin and stdout that does not outlive the block."""
    with subprocess.Popen([*map(str, command)], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def attached(pid, *arguments, output="test.db", program=LOADSTONE, by="-p", **options):
    """A recorder of `pid`, or another target, that is sampling by the time the block starts."""
    with started(program, "record", "-o", output, *arguments, by, pid, stderr=subprocess.PIPE,
                 **options) as recorder:
        said = []
        for line in recorder.stderr:
            said.append(line)
            if line.startswith("loadstone: recording "):
                break
        else:
            pytest.fail("".join(said))
        yield recorder
