"""`loadstone top`, in a real terminal."""

import ctypes.util
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from harness import (ROOT, Capture, compile_program, is_sanitized, open_files, record, run, started,
                     view_names, wait_until, workload)
from made_up import edit, loads_and_stores
from tmux import top

PROGRAM = workload("two_phases")
QUICK = ["--delay", "200ms", "--window", "400ms", "-F", 2000]
# The first row of the summary, with its type, field and pattern.
ACCOUNTS = r"^>\s*[\d.]+% .*accounts .*account +balance .*stride 128"
PARCELS = r"^>\s*[\d.]+% .*parcels .*parcel +weight"


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] in "RS"


def pid_of_program(pane):
    pane.press("o")
    pid = int(re.search(r"I am (\d+)$", pane.wait(r"^.I am \d+$", "this is stderr"), re.M)[1])
    pane.press("Escape")
    return pid


def rows_of(screen):
    return re.findall(r"^[> ] *[\d.]+% .*?/data/(\w+)", screen, re.M)


@pytest.fixture
def server():
    with started(PROGRAM, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline()
        yield process


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return record("--duration", 0.4, "-F", 2000, "--", "timeout", "-s", "USR2", 0.5, PROGRAM,
                  output=tmp_path_factory.mktemp("top") / "test.db", status=None)


def test_the_window_follows_a_launched_program_until_it_ends():
    with top(*QUICK, "--", PROGRAM) as pane:
        pane.wait(ACCOUNTS, r"CPU time: \d+% data", "struct of arrays +accounts", without="I am")
        pid = pid_of_program(pane)

        pane.press("p")
        pane.wait("paused")
        pane.press("w")
        paused = pane.wait("^save as: loadstone.db", ACCOUNTS).splitlines()[:-1]
        pane.press("Escape")
        os.kill(pid, signal.SIGUSR1)
        time.sleep(0.5)  # for two refreshes not to come
        pane.press("w", "first.db", "Enter")
        *later, foot = pane.wait("saved .* in first.db").splitlines()
        saved = foot.split()[1]
        assert later == paused and f"{saved} samples" in "".join(paused)

        pane.press("p")
        pane.wait(PARCELS, without="accounts")
        pane.press("w", "second.db", "Enter")
        pane.wait("saved .* in second.db")
        os.kill(pid, signal.SIGUSR2)
        pane.wait("ended with status 7", PARCELS)
        pane.press("Enter")
        pane.wait(r"\[fields\]", r"parcel\.weight")
        assert pane.quit() == 7
        assert f"I am {pid}\nand this is stderr\n" in pane.screen()

    first, second = Capture("first.db"), Capture("second.db")
    assert first.count() == int(saved.replace(",", ""))
    assert first.share("variable = 'accounts' AND field = 'balance'", "object NOTNULL") > 0.8
    assert second.share("variable = 'parcels' AND field = 'weight'", "object NOTNULL") > 0.8
    assert not second.count("variable = 'accounts'")
    assert not second.rows("PRAGMA foreign_key_check")
    samples, duration_ns, cpu_ns = second.rows(
        "SELECT samples, duration_ns, cpu_ns FROM captures")[0]
    assert samples == second.count() == second.value(
        "SELECT count(*) FROM sample_rows WHERE time_ns BETWEEN 0 AND ?", duration_ns)
    assert second.value("SELECT sum(samples) FROM time_parts") == samples
    assert cpu_ns == second.value("SELECT sum(cpu_ns) FROM time_parts")
    assert "saved only the time from" in second.text("captures")
    names = "SELECT variable, field, function, count(*) FROM samples GROUP BY 1, 2, 3"
    live = second.rows(names)
    run("analyze", "--force", "-i", second.path)
    assert second.rows(names) == live
    assert sorted(os.listdir()) == ["first.db", "second.db"]


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM, signal.SIGABRT])
def test_an_attached_program_runs_on_and_the_terminal_is_given_back(server, ending):
    if ending == signal.SIGABRT and is_sanitized():
        pytest.skip("the sanitizer has handlers of its own")
    with top("-p", server.pid) as pane:
        pane.wait(f"process {server.pid}", "accounts")
        if isinstance(ending, str):
            pane.press(ending)
        else:
            os.kill(pane.pid, ending)
        assert pane.status() == (128 + ending if ending == signal.SIGABRT else 0)
    assert is_running(server.pid)


def test_the_end_of_an_attached_program_leaves_its_last_seconds(server):
    with top(*QUICK, "-p", server.pid) as pane:
        pane.wait(ACCOUNTS)
        server.kill()
        pane.wait("ended", "accounts")
        assert pane.quit() == 0


def test_quitting_ends_a_launched_program_and_a_flood_of_output_is_cut():
    with top("--", "sh", "-c", f"{PROGRAM} chatty; echo never") as pane:
        pid = pid_of_program(pane)
        assert pane.quit() == 0
        assert f"{(3 << 14) - 1:063}\nI am {pid}\n" in pane.screen()
        assert re.search(r"the first [\d.]+ [KM]iB of the program's output", pane.screen())
        wait_until(lambda: not is_running(pid))


def test_the_binaries_of_ended_programs_are_closed():
    compile_program("brief", "two_phases.c")
    script = "for n in $(seq 40); do cp brief $n; ./$n & sleep 0.01; kill $!; done; exec ./brief"
    with top("-d", "100ms", "--window", "100ms", "-F", 5000, "--call-graph", "dwarf", "--", "sh",
             "-c", script) as pane:
        wait_until(Path("40").exists)

        def held():
            return [it for it in open_files(pane.pid)
                    if it.name.isdigit() and it.parent == Path.cwd()]
        pane.wait(r"^>.* accounts", "1 thread")
        wait_until(lambda: len(held()) < 20)


def test_page_faults_are_put_down_to_a_site_that_no_sample_hit():
    Path("churn.c").write_text("""
        #include <sys/mman.h>
        int main(void) {
            for (;;)
                munmap(mmap(0, 1 << 22, 3, MAP_PRIVATE | MAP_ANON | MAP_POPULATE, -1, 0), 1 << 22);
        }""")
    with top(*QUICK, "--", compile_program("churn", Path("churn.c").resolve())) as pane:
        pane.wait(r"at 0:00:0*[1-9]", r"page faults +main \(churn.c:5\)")


@pytest.mark.skipif(not ctypes.util.find_library("debuginfod"),
                    reason="libdebuginfod is not installed")
def test_debug_information_that_never_comes_stops_nothing():
    program = compile_program("bare", "two_phases.c", flags=["-O2", "-Wl,--build-id"])
    with socket.create_server(("127.0.0.1", 0)) as silent, top(*QUICK, "--", program, env={
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "no_proxy": "127.0.0.1", "DEBUGINFOD_CACHE_PATH": Path("cache").resolve()}) as pane:
        pane.wait("still being read", r"^>.* accounts", without="No findings")
        os.kill(pid_of_program(pane), signal.SIGUSR1)
        pane.wait(r"^>.*main", r"\A.*(ask|download)ing ", without="accounts")
        pane.press("w", "Enter", "Tab", "Tab", "Tab")
        pane.wait(r"\[code\]", "sum_weights")
        assert pane.quit() == 0
    assert Capture("loadstone.db").report("code")["rows"][0]["function"] == "sum_weights"


def test_enter_leads_from_an_object_to_its_nodes_and_escape_leads_back(capture):
    with top("-i", capture.path) as pane:
        first = pane.wait(ACCOUNTS, "^Enter fields .*q quit")
        for view, row in [("fields", r"account\.balance"), ("code", "sum_balances"),
                          ("annotate", r"sum \+= accounts\[i\]"), ("callers", "accounts"),
                          ("threads", "two_phases"), ("numa", "accounts")]:
            pane.wait(f"^Enter {view} ")
            pane.press("Enter")
            pane.wait(r"\A.* > accounts", rf"\[{view}\]", "^>.*" + row)
            if view == "annotate":
                pane.press("a")
                pane.wait(r"add +r\w+, ")
        pane.press(*["Left"] * 6)
        pane.wait(re.escape(first))
        pane.press("?")
        pane.wait("> keys", "save the seconds")
        pane.press("Escape")
        pane.wait(r"\[summary\]")
        assert pane.quit() == 0


def test_every_view_is_a_tab_with_the_lines_of_its_report():
    capture = loads_and_stores()
    seen = set()
    with top("-i", capture.path, size=(250, 100)) as pane:
        while len(seen) < len(view_names()):
            tabs = "|".join(set(view_names()) - seen)
            view = re.search(rf"\[({tabs})\]", pane.wait(rf"\[({tabs})\]"))[1]
            seen.add(view)
            shares = re.findall(r"^ *([\d.]+%) ", capture.text(view), re.M)
            pane.wait("^source ", *map(re.escape, shares))
            pane.press("Tab")


def test_sorting_and_searching_keep_each_other():
    with top("-i", loads_and_stores().path, size=(120, 30)) as pane:
        assert rows_of(pane.wait("/data/c")) == ["b", "a", "c"]
        pane.press("s")
        assert rows_of(pane.wait("sorted by of stores"))[0] == "c"
        pane.press("s", "s")
        assert rows_of(pane.wait("sorted by (object|variable) ")) == ["a", "b", "c"]
        pane.press("r")
        assert rows_of(pane.wait("reversed")) == ["c", "b", "a"]
        pane.press("/", "DATA/A ", "Enter")
        assert rows_of(pane.wait("reversed .*rows with 'DATA/A '")) == ["a"]
        pane.press("/", "xyzzy", "Enter")
        assert not rows_of(pane.wait("no row has 'xyzzy'"))
        pane.press("Escape")
        assert rows_of(pane.wait("reversed", without="xyzzy")) == ["c", "b", "a"]
        pane.press("Down", "Enter")
        pane.wait("> /data/b", "20 samples")


def test_it_fits_any_size_and_scrolls(capture):
    with top("-i", capture.path, size=(160, 40)) as pane:
        pane.wait(ACCOUNTS, "16 MiB")
        for width, height in [(80, 24), (1, 1), (21, 5), (300, 3), (60, 8)]:
            pane.tmux("resize-window", "-x", width, "-y", height)
        pane.press("End")
        pane.wait(r"\A .*test.db\n\[summary\].*\n(.*\n){5}Enter .*\n\Z", without="source timer")
        pane.press("Home")
        pane.wait("source timer")
        assert pane.quit() == 0


def test_without_colour_or_utf8_and_with_names_that_would_drive_a_terminal():
    capture = loads_and_stores()
    edit(capture, "UPDATE object_rows SET name = ? WHERE name = '/data/b'", "é\033[2J\033]0;x\a\nb")
    colour = r"\033\[3[0-7]m"
    with top("-i", capture.path) as pane:
        assert "·" in pane.wait(r"é\?\[2J\?\]0;x\?\?b", "/data/c")
        assert re.search(colour, pane.screen("-e"))
    with top("-i", capture.path, env={"LC_ALL": "C", "NO_COLOR": 1}) as pane:
        assert pane.wait(r"^>.*\?\?\[2J", "/data/c").isascii()
        assert not re.search(colour, pane.screen("-e"))
        pane.press("Enter")
        pane.wait(r"\A.* > \?\?\[2J", "20 samples")
        assert pane.tmux("display", "-p", "#{pane_title}") != "x\n"


def test_a_save_that_fails_says_why_and_loses_nothing(server):
    Path("notes").mkdir()
    with top("-p", server.pid) as pane:
        pane.wait("accounts")
        pane.press("w", "notes", "Enter")
        pane.wait("not saved: cannot write notes: it is not a regular file")
        pane.press("w", "nowhere/x.db", "Enter")
        pane.wait("not saved: cannot write nowhere/x.db")
        assert pane.quit() == 0
    assert os.listdir() == ["notes"] and not os.listdir("notes")


@pytest.mark.parametrize("arguments, env, status, cause", [
    (["--", "./absent"], {}, 127, "cannot run ./absent"),
    (["-p", 2**22 + 1], {}, 125, "no such process"),
    (["-i", "absent.db"], {}, 125, "absent.db does not exist"),
    (["--", "touch", "ran"], {"TERM": "dumb"}, 125, "cannot draw on a terminal of type 'dumb'"),
])
def test_an_error_comes_before_the_screen(arguments, env, status, cause):
    with top(*arguments, env=env) as pane:
        assert pane.status() == status and cause in pane.screen("-J")
    assert not os.listdir()


@pytest.mark.parametrize("line, cause", [
    ("-- touch ran", "top needs a terminal"),
    ("", "-p, a command after --"),
    ("-i x.db -- true", "either -i or a command"),
    ("-i x.db -F 99", "--frequency is for sampling"),
    ("--time 1,2 -- true", "--time needs a capture"),
    ("-d 0 -- true", "from 100ms to 1h"),
    ("--window soon -- true", "such as 500ms"),
    ("--stdio -- true", "loadstone report"),
])
def test_a_mistake_is_explained(line, cause):
    assert cause in run("top", *line.split(), status=125).stderr
    assert not os.listdir()


def test_a_stretch_gets_every_table_of_a_recording():
    schema = "".join((ROOT / "schema" / name).read_text() for name in ("recording.sql", "heap.sql"))
    filled = re.findall(r"INTO stretch\.(\w+)",
                        (ROOT / "collector" / "pipeline" / "window.sql").read_text())
    added_on_saving = {"module_contents", "wrappers"}
    assert set(re.findall(r"CREATE TABLE (\w+)", schema)) == set(filled) | added_on_saving
