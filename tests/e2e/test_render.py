"""How reports look on a terminal and in a pipe, whatever the names hold."""

import csv
import fcntl
import io
import json
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata

import pytest

from harness import LOADSTONE, run
from made_up import edit, loads_and_stores

VIEWS = ["summary", "objects", "code", "fields", "latency", "threads", "timeline", "captures",
         "callers", "annotate"]
COLOUR = re.compile("\x1b\\[[0-9]*m")
MAP = ("std::_Rb_tree<std::__cxx11::basic_string<char, std::char_traits<char>, "
       "std::allocator<char> >, std::pair<int, long> >::_M_insert(std::pair<int, long> const&,"
       " bool) (tree.h:1234)")


def on_terminal(capture, *arguments, width=80, **settings):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    env = {"LANG": "C.UTF-8", "TERM": "xterm", "PAGER": "cat", **settings}
    with subprocess.Popen([LOADSTONE, "report", "-i", capture.path, *arguments], stdout=theirs,
                          env=env) as process, open(ours, "rb", buffering=0) as screen:
        os.close(theirs)
        output = b""
        try:
            while chunk := screen.read(65536):
                output += chunk
        except OSError:  # how a terminal says that the program has ended
            pass
    assert process.returncode == 0
    return output.decode().replace("\r\n", "\n")


def columns(line):
    return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line)


def named(name):
    capture = loads_and_stores()
    edit(capture, "UPDATE object_rows SET name = CAST(? AS TEXT) WHERE name = '/data/b'", name)
    edit(capture, "UPDATE tasks SET comm = CAST(? AS TEXT)", name)
    return capture


def test_bars_and_colour_are_only_for_terminals():
    capture = loads_and_stores()
    assert "█" in on_terminal(capture) and COLOUR.search(on_terminal(capture))
    assert "█" in on_terminal(capture, NO_COLOR="1")
    assert "\x1b" not in on_terminal(capture, NO_COLOR="1") + on_terminal(capture, TERM="dumb")
    assert on_terminal(capture, "timeline", LANG="C").isascii()
    assert not re.search("[\x1b█▁]", capture.text() + capture.text("timeline"))


@pytest.mark.parametrize("name", [MAP, "表" * 70], ids=["template", "wide"])
def test_every_line_fits_the_width(name):
    capture = named(name)
    for width in (60, 80, 160):
        for view in VIEWS:
            for line in COLOUR.sub("", on_terminal(capture, view, width=width)).splitlines():
                assert columns(line) <= width and line == line.rstrip(), (view, line)
    assert name in capture.text("objects")


@pytest.mark.parametrize("name, shortened", [
    (MAP, "_M_insert(…) (tree.h:1234)"),
    ("space::Matrix<" + "Inner<long>, " * 9 + "int>::operator<<", "Matrix<…>::operator<<"),
    ("make_table (" + "very_" * 20 + "long.c:77)", "make_table (very_very_"),
    ("/usr/lib/" + "folder/" * 12 + "libtail.so.6", "/folder/libtail.so.6"),
])
def test_long_names_keep_what_tells_them_apart(name, shortened):
    assert shortened in on_terminal(named(name), NO_COLOR="1")


def test_names_cannot_drive_the_terminal_or_break_a_format():
    capture = named(b'a\x1b[2J\xc2\x9b\xff"x",\ny')
    for view in VIEWS:
        for form in ("table", "json", "csv"):
            output = run("report", view, "-i", capture.path, "--format", form, text=False).stdout
            assert not re.search("[\x1b\x9b]", output.decode())
    assert json.loads(capture.text("--format", "json"))["rows"][0]["object"].endswith('?"x",\ny')
    rows = list(csv.DictReader(io.StringIO(capture.text("objects", "--format", "csv"))))
    assert [row["samples"] for row in rows] == ["20", "100", "30"]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1,2"])
def test_no_csv_cell_is_a_formula(name):
    text = named(name).text("objects", "--format", "csv")
    assert next(csv.DictReader(io.StringIO(text)))["object"] == "'" + name


def test_csv_and_json_have_the_same_keys_and_hex_addresses():
    capture = loads_and_stores()
    for view in ("objects", "code", "latency", "threads"):
        rows = list(csv.DictReader(io.StringIO(capture.text(view, "--format", "csv"))))
        assert list(rows[0]) == list(capture.report(view)["rows"][0])
    assert capture.report("code")["rows"][0]["ip"] == "0x402000"
    lines = capture.text("latency", "--format", "csv", "--table", "code")
    assert [row["p50"] for row in csv.DictReader(io.StringIO(lines))] == ["500", "50", ""]
