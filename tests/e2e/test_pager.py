"""Output on a terminal goes through a pager."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from harness import LOADSTONE, run, tool
from made_up import loads_and_stores

MARK = "sed 's/^/paged /'"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("pager"))
        return loads_and_stores().path


@pytest.fixture(autouse=True)
def capture(folder, made_up):
    os.symlink(made_up, "loadstone.db")


class Terminal:
    """loadstone in the foreground of a terminal of 60 columns."""

    def __init__(self, *arguments, **settings):
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        self.modes = termios.tcgetattr(self.fd)
        self.process = subprocess.Popen(
            [LOADSTONE, *arguments], stdin=theirs, stdout=theirs, stderr=theirs,
            env={"TERM": "xterm", "PATH": "/usr/bin:/bin", **settings}, start_new_session=True,
            preexec_fn=self.take_control)
        os.close(theirs)
        self.text = ""

    @staticmethod
    def take_control():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def read(self, until=None):
        with contextlib.suppress(OSError):  # how a terminal says that its programs have ended
            while not (until and until in self.text):
                if not select.select([self.fd], [], [], 60)[0]:
                    self.process.kill()
                    pytest.fail(f"stuck after {self.text[-500:]!r}")
                self.text += os.read(self.fd, 65536).decode(errors="replace")

    def finish(self, status=0):
        self.read()
        assert self.process.wait() == status, self.text
        assert termios.tcgetattr(self.fd) == self.modes
        os.close(self.fd)
        return self.text.replace("\r\n", "\n")


@pytest.mark.parametrize("line", ["report", "sql hot-objects", "diff loadstone.db loadstone.db",
                                  "export --format folded", "--help", "record -h"])
def test_pager_gets_what_the_terminal_would(line):
    plain = Terminal("--no-pager", *line.split(), "-q", PAGER=MARK).finish()
    paged = Terminal(*line.split(), "-q", LOADSTONE_PAGER=MARK, PAGER="false").finish()
    assert paged.splitlines() == [f"paged {row}" for row in plain.splitlines()] != []
    assert line != "report" or "\x1b[" in paged


@pytest.mark.parametrize("arguments, settings", [
    (["--no-pager"], {"PAGER": MARK}),
    ([], {"LOADSTONE_PAGER": "", "PAGER": MARK}),
    ([], {"PATH": "/no/less/here"}),
])
def test_without_a_pager_the_output_is_the_same(arguments, settings):
    assert Terminal("report", *arguments, **settings).finish() == Terminal(
        "report", PAGER="cat").finish()


def test_missing_pager_is_named_and_loses_nothing():
    complaint, rest = Terminal("report", PAGER="no-such-pager -R").finish().split("\n", 1)
    assert "no-such-pager" in complaint and rest == Terminal("report", PAGER="cat").finish()


def test_pager_is_only_for_output_on_a_terminal():
    settings = {"LOADSTONE_PAGER": "touch started"}
    assert "share" in run("report", env=settings).stdout
    assert "hello" in Terminal("record", "-o", "new.db", "echo", "hello", **settings).finish()
    assert "does not exist" in Terminal("report", "-i", "absent.db", **settings).finish(1)
    assert "binary" in Terminal("export", "--format", "pprof", **settings).finish(1)
    assert not os.path.exists("started")


@pytest.mark.parametrize("settings, seen", [({}, "FRX"), ({"LESS": "S"}, "S")])
def test_less_keeps_the_users_settings(settings, seen):
    assert Terminal("--help", PAGER="printenv LESS", **settings).finish() == f"{seen}\n"


def test_errors_come_after_the_pager():
    text = Terminal("sql", "SELECT 1; SELECT absent", PAGER="cat; echo ended").finish(1)
    assert text.split("ended\n")[1].startswith("loadstone: no such column")


def test_quitting_early_is_no_error():
    assert Terminal("sql", "--format", "csv", ENDLESS, PAGER="head -2").finish() == "i\n1\n"


def test_less_is_the_default():
    tool("less")
    terminal = Terminal("sql", "--format", "csv", ENDLESS, LESS="-Pfirst-page")
    terminal.read(until="first-page")
    os.write(terminal.fd, b"q")
    assert "\n20\n" in terminal.finish()


def test_ctrl_c_waits_for_the_pager_to_restore_the_terminal():
    # It stands in for less, which drops a key that comes right after the signal.
    Path("pager").write_text("""trap '' INT; stty -F /dev/tty -echo; echo ready
        cat >/dev/null; echo drained; read key </dev/tty; stty -F /dev/tty echo""")
    terminal = Terminal("sql", "--format", "csv", ENDLESS, PAGER="sh pager")
    terminal.read(until="ready")
    os.write(terminal.fd, b"\x03")
    terminal.read(until="drained")
    assert terminal.process.poll() is None
    os.write(terminal.fd, b"\n")
    terminal.finish(-signal.SIGINT)
