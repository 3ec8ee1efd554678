"""Drives headless Chromium over its DevTools pipe: no driver, and no socket."""

import contextlib
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile

import pytest

from harness import wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"]
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
TIMEOUT_SECONDS = 120


class Browser:
    def __init__(self, commands, answers):
        self._commands, self._answers = commands, answers
        self._unread, self._events, self._last_id, self._session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._answers], [], [], TIMEOUT_SECONDS)[0], "Chromium hangs"
            more = self._answers.read(1 << 16)
            assert more, "Chromium has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        self._events.append(json.loads(text))
        return self._events[-1]

    def _seen(self, *methods):
        return [event["params"] for event in self._events if event.get("method") in methods]

    def call(self, method, **parameters):
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        self._commands.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._last_id:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def resize(self, width, height=800):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def _load(self, method, **parameters):
        self._events.clear()
        self.call(method, **parameters)
        while not self._seen("Page.loadEventFired"):
            self._receive()

    def open(self, path, fragment="", width=1400):
        """A new query makes the browser load it, even if only the fragment differs."""
        self.prefer("light")
        self.resize(width)
        self._load("Page.navigate", url=f"{path.resolve().as_uri()}?{self._last_id}{fragment}")

    def reload(self):
        def known_address():
            history = self.call("Page.getNavigationHistory")
            return history["entries"][history["currentIndex"]]["url"]

        # The browser learns of a page's new address a moment later, and reloads the one it knows.
        wait_until(lambda: known_address() == self.value("location.href"))
        self._load("Page.reload")

    def wait_for(self, expression, expected):
        wait_until(lambda: self.value(expression) == expected)

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="it.textContent"):
        """The expression's value for each element, which it knows as `it`."""
        return self.value(f"[...document.querySelectorAll({selector!r})].map(it => {expression})")

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, code=key,
                      windowsVirtualKeyCode=KEY_CODES[key], text="\r" if key == "Enter" else "")

    def type(self, text):
        self.call("Input.insertText", text=text)

    def _middle(self, selector):
        """Scrolls to the element, as a reader would before pointing at it."""
        return self.value(f"""(it => {{
            it.scrollIntoView({{ block: "nearest", inline: "nearest" }});
            const box = it.getClientRects()[0];
            return {{ x: box.x + box.width / 2, y: box.y + box.height / 2 }};
        }})(document.querySelector({selector!r}))""")

    def click(self, selector):
        point = self._middle(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def tap(self, selector):
        self.call("Input.dispatchTouchEvent", type="touchStart",
                  touchPoints=[self._middle(selector)])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def problems(self):
        """Exceptions, dialogs, and what the console got, policy violations included."""
        return self._seen("Runtime.exceptionThrown", "Log.entryAdded",
                          "Page.javascriptDialogOpening")

    def requests(self):
        return [sent["request"]["url"].split("?")[0]
                for sent in self._seen("Network.requestWillBeSent")]


@contextlib.contextmanager
def launched():
    program = shutil.which(os.environ.get("LOADSTONE_CHROMIUM", "chromium"))
    if not program:
        pytest.skip("chromium is not installed; LOADSTONE_CHROMIUM can name another")
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    (its_input, commands), (answers, its_output) = os.pipe(), os.pipe()

    def connect():
        """Chromium reads descriptor 3 and writes 4."""
        spare = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
        os.dup2(spare[0], 3)
        os.dup2(spare[1], 4)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, \
            subprocess.Popen([program, *FLAGS, *sandbox, f"--user-data-dir={profile}"],
                             preexec_fn=connect, close_fds=False,
                             stderr=subprocess.DEVNULL) as process, \
            open(commands, "wb", 0) as writer, open(answers, "rb", 0) as reader:
        os.close(its_input)
        os.close(its_output)
        try:
            yield Browser(writer, reader)
        finally:
            process.terminate()
