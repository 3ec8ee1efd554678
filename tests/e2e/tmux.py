"""Runs loadstone in a terminal of tmux, presses keys, and reads the screen."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import LOADSTONE, tool

# The shell outlives loadstone, to tell its status and whether the terminal's modes are as before.
SCRIPT = """
    trap : INT; before=$(stty -g)
    sh -c 'echo $$ >"$0"; exec "$@"' "$@"
    status=$?; [ "$before" = "$(stty -g)" ] && modes=kept || modes=changed
    echo "status $status, modes $modes"; exec cat
"""


class Pane:
    def __init__(self, folder):
        self.folder = folder

    def tmux(self, *arguments):
        return subprocess.run(
            [tool("tmux"), "-u", "-f", "/dev/null", "-S", self.folder / "socket",
             *map(str, arguments)],
            check=True, capture_output=True, text=True, errors="replace").stdout

    @property
    def pid(self):
        return int((self.folder / "pid").read_text())

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait(self, *patterns, without=None):
        """The first screen that has all these regular expressions, and not that one.

        It may be half drawn. Lines are drawn from the top, so a new last line shows that it is not.
        """
        deadline = time.monotonic() + 90
        while True:
            text = self.screen()
            if (all(re.search(pattern, text, re.M) for pattern in patterns)
                    and not (without and re.search(without, text, re.M))):
                return text
            if time.monotonic() > deadline or re.search(r"^status \d+, modes", text, re.M):
                pytest.fail(f"the screen never had {patterns} without {without}:\n{text}")
            time.sleep(0.02)

    def status(self):
        """Waits for the end, and checks that the terminal is as it was."""
        status, modes = re.search(r"status (\d+), modes (\w+)", self.wait(r"modes \w+")).groups()
        assert modes == "kept"
        flags = "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"
        assert self.tmux("display", "-p", flags).split() == ["0", "1", "0"]
        history = self.screen("-S", "-200")
        assert "Sanitizer" not in history, history
        return int(status)

    def quit(self):
        self.press("q")
        return self.status()


@contextlib.contextmanager
def top(*arguments, size=(80, 24), env=None, program=LOADSTONE):
    with tempfile.TemporaryDirectory(prefix="loadstone-tmux-") as folder:
        pane = Pane(Path(folder))
        settings = [f"{name}={value}" for name, value in
                    {"LC_ALL": "C.UTF-8", "TERM": "screen", **(env or {})}.items()]
        command = ["sh", "-c", SCRIPT, "sh", pane.folder / "pid", "env", "-u", "NO_COLOR",
                   *settings, program, "top", *arguments]
        pane.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", os.getcwd(),
                  "exec " + shlex.join(map(str, command)))
        group = int(pane.tmux("display", "-p", "#{pane_pid}"))
        try:
            yield pane
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
