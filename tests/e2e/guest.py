"""Runs shell commands on a real three-node kernel (tests/guest), many to a boot.

    @pytest.fixture(scope="module")
    def results(tmp_path_factory):
        return guest.boot(tmp_path_factory.mktemp("guest"), {
            "root": guest.Job(f"loadstone record -- {workload('x')}"),
            "refused": guest.Job("loadstone doctor", root=False, paranoid=3),
        })

CPU 0 is on node 0 and CPU 1 on node 1; node 2 has only memory. The guest reads /usr, /etc and the
build folder at their own paths. A boot takes 4 s, and code runs about ten times slower. Naming
is slower still, so use RECORD where the names need not be made in the guest.
"""

import dataclasses
import platform
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, NOBODY, ROOT, Capture, is_sanitized, run, tool, workload

SCRIPTS = ROOT / "tests" / "guest"
# Result.capture() names what this leaves unnamed.
RECORD = "loadstone record --no-analyze"


@dataclasses.dataclass
class Job:
    """A bash script, run in an empty folder with loadstone on its PATH."""
    script: str
    root: bool = True
    paranoid: int = 2
    balancing: bool = False


@dataclasses.dataclass
class Result:
    """What a job printed, and a copy of its folder."""
    folder: Path
    status: int
    stdout: str
    stderr: str

    def capture(self, name="loadstone.db"):
        assert self.status == 0, self.stderr
        capture = Capture(self.folder / name)
        if not capture.value("SELECT min(analysed) FROM recordings"):
            run("analyze", "-i", capture.path, "--symfs", self.folder.parent)  # the guest's /out
        return capture


def _commands(name, job):
    """The job works in the guest's memory, since SQLite's WAL cannot live on a shared folder."""
    user = "" if job.root else f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups"
    return f"""
        echo {job.paranoid} >/proc/sys/kernel/perf_event_paranoid
        echo {int(job.balancing)} >/proc/sys/kernel/numa_balancing
        /bb/mkdir -m 777 /tmp/{name} && cd /tmp/{name}
        {user} bash -c {shlex.quote(job.script)} >/out/{name}.stdout 2>/out/{name}.stderr
        echo $? >/out/{name}.status
        cd /tmp && /bb/cp -r {name} /out/ && /bb/rm -r {name}
    """


def _result(folder, name):
    status, stdout, stderr = ((folder / f"{name}.{part}").read_text(errors="replace")
                              for part in ("status", "stdout", "stderr"))
    return Result(folder / name, int(status), stdout, stderr)


def _skip_unless_possible():
    if is_sanitized():
        pytest.skip("a sanitized build is too slow under emulation")
    if platform.machine() != "x86_64":
        pytest.skip("the guest runs this machine's programs, and is x86-64")
    tool("qemu-system-x86_64")
    prepared = subprocess.run([SCRIPTS / "prepare.sh"], capture_output=True, text=True)
    if prepared.returncode:
        pytest.skip(f"the guest's kernel could not be fetched: {prepared.stderr.strip()}")


def boot(folder, jobs, cpus_per_node=1, readable=()):
    """Runs the jobs in order, and returns a Result for each name. Their files go to `folder`."""
    _skip_unless_possible()
    script = f"PATH={shlex.quote(str(BUILD))}:$PATH\n"
    # The system's debug information takes seconds to read under emulation, and no test needs it.
    script += "[ ! -d /usr/lib/debug ] || /bb/mount -t tmpfs none /usr/lib/debug\n"
    script += f"{shlex.quote(str(workload('hold_events')))}\n"
    script += "".join(_commands(name, job) for name, job in jobs.items())
    (folder / "jobs.sh").write_text(script)
    shares = [word for path in (BUILD, *readable) for word in ("-r", path)]
    # Now and then the emulated kernel locks up or loses a timer, which is no program's fault.
    for _ in range(3):
        done = subprocess.run([SCRIPTS / "run.sh", "-o", folder, *shares, "-c", str(cpus_per_node),
                               "-t", "300", "bash", "/out/jobs.sh"], capture_output=True, text=True)
        if "kernel locked up" not in done.stderr:
            break
    ended = [name for name in jobs if (folder / f"{name}.status").exists()]
    assert done.returncode == 0 and not done.stderr, f"after {ended}: {done.stderr}"
    return {name: _result(folder, name) for name in jobs}
