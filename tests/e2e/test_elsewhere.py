"""Naming later or on another machine, its progress, and stopping it."""

import contextlib
import ctypes.util
import functools
import http.server
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import (LOADSTONE, ROOT, Capture, compile_program, open_files, record, run, started,
                     tool, wait_until)
from perf_data import imported

TABLES = ["samples", "objects", "fields", "stacks", "allocation_stacks", "declared_members"]
REPORTS = [(), ("code",), ("layout", "parcel"), ("patterns",)]
PARCELS = "variable = 'parcels' AND object LIKE 'main (%' AND field = 'distance'"
LIBRARY = "libvisits.so.1.2"
DEBUGINFOD = pytest.mark.skipif(not ctypes.util.find_library("debuginfod"),
                                reason="libdebuginfod is not installed")


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("-n", path, program=tool("readelf")).stdout)[1]


def copy(source, destination):
    Path(destination).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy2(source, destination))


def change(path, script):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def everything(capture):
    return ([capture.rows(f"SELECT * FROM {table}") for table in TABLES]
            + [capture.report(*report) for report in REPORTS])


def is_named(path):
    """Also checks that the capture is whole, alone, and has all its names or none."""
    assert [it.name for it in Path().glob(f"{path}*")] == [path]
    capture = Capture(path)
    assert capture.value("PRAGMA journal_mode") == "delete"
    assert capture.value("PRAGMA integrity_check") == "ok"
    assert capture.rows("SELECT complete, samples > 0 FROM captures") == [(1, 1)]
    named = capture.value("SELECT analysed FROM recordings")
    assert named == capture.value("SELECT count(*) > 0 FROM facts")
    return named


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Two recordings, and what naming them in place gave. Then their files move to `kept`."""
    top = tmp_path_factory.mktemp("host")
    home, kept = top / "home", top / "kept"
    source = copy(ROOT / "tests/workloads/names/traveller.c", home / "traveller.c")
    library = compile_program(home / LIBRARY, source,
                              flags=["-O2", "-g", "-DLIBRARY", "-shared", "-fPIC"])
    compile_program(home / "traveller", source, library)
    compile_program(home / "jit", "code/jit.c")
    options = ["--source", "timer", "-F", 4000, "--call-graph", "dwarf", "--wrapper", "obtain"]
    at_once = record(*options, "--", home / "traveller", output=top / "at_once.db")
    later = record(*options, "--no-analyze", "--", "sh", "-c", "./traveller && ./jit plain",
                   output=top / "later.db", cwd=home)
    os.remove(f"/tmp/perf-{later.done.stdout.strip()}.map")
    in_place = Capture(copy(later.path, top / "in_place.db"))
    run("analyze", "-i", in_place.path)
    for condition in [PARCELS, "object = 'visits'", "function = 'adds'", "module = '[vdso]'"]:
        assert in_place.count(condition) > 5, condition
    assert in_place.value("SELECT count(*) FROM declared_members WHERE text = 'long distance;'")
    truth = everything(in_place)
    home.rename(kept)
    return SimpleNamespace(home=home, kept=kept, at_once=at_once, later=later, truth=truth)


@pytest.fixture
def capture(host, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    return Capture(copy(host.later.path, "test.db"))


def analyze(*arguments, **options):
    return run("analyze", "-i", "test.db", *arguments, **options).stderr


def servers(port):
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1",
            "DEBUGINFOD_CACHE_PATH": str(Path("cache").resolve())}


def test_no_analyze_names_nothing_and_says_what_to_do(host, capture):
    assert not is_named("test.db")
    assert f"loadstone analyze -i {host.later.path}" in host.later.done.stderr.splitlines()[-1]
    needed = re.search("will need these binaries: (.*)", host.later.done.stderr)[1].split(", ")
    assert {f"{host.home}/{name}" for name in ["traveller", "jit", LIBRARY]} < set(needed)
    assert "deleted" not in host.later.done.stderr
    assert "loadstone analyze -i" not in host.at_once.done.stderr


@pytest.mark.parametrize("root", ["root", "root/one-of-several"])
def test_a_copy_of_the_root_gives_the_names_of_the_host(host, capture, root):
    shutil.copytree(host.kept, f"{root}/{host.home}")
    analyze("--symfs", "root")
    assert everything(capture) == host.truth


def test_a_flat_folder_gives_the_names_that_record_gave(host):
    shutil.copytree(host.kept, "flat")
    os.rename(f"flat/{LIBRARY}", "flat/libvisits.so.1")
    capture = Capture(copy(host.at_once.path, "test.db"))
    analyze("--force", "--symfs", "flat")
    assert capture.count(PARCELS) and everything(capture) == everything(host.at_once)


@DEBUGINFOD
def test_debuginfod_alone_gives_the_names_of_the_host(host, capture):
    for name in ["traveller", "jit", LIBRARY]:
        served = f"server/buildid/{build_id(host.kept / name)}"
        binary = copy(host.kept / name, f"{served}/debuginfo")
        run("-o", f"{served}/executable", binary, program=tool("strip"))
        copy(host.kept / "traveller.c", f"{served}/source/{host.home}/traveller.c")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="server")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            analyze(env=servers(server.server_port))
        finally:
            server.shutdown()
    assert everything(capture) == host.truth


def test_the_vdso_of_another_kernel_comes_from_the_capture(host, capture):
    own = capture.value("SELECT build_id FROM modules WHERE path = '[vdso]'")
    change("test.db", f"UPDATE modules SET build_id = replace(build_id, '{own}', '{own[::-1]}');"
           f"UPDATE module_contents SET image = replace(image, '{own}', '{own[::-1]}')")
    # A vdso has symbols only for its entry points, so one sample is moved there.
    image = bytes.fromhex(capture.value("SELECT image FROM module_contents WHERE image NOT NULL"))
    Path("vdso").write_bytes(image)
    entry = re.search(r"(\w+) T \w*clock_gettime", run("-D", "vdso", program=tool("nm")).stdout)[1]
    change("test.db", f"UPDATE instructions SET offset = 0x{entry} WHERE role <> 'return' "
           "AND module_id = (SELECT id FROM modules WHERE path = '[vdso]')")
    analyze()
    assert capture.share("function LIKE '%clock_gettime'", "module = '[vdso]'") == 1


def test_what_is_missing_is_listed_and_another_build_is_refused(host, capture):
    copy(host.kept / "jit", "flat/traveller")
    said = analyze("--symfs", "flat")
    assert f"{host.home}/traveller is not the build that was recorded" in said
    assert f"{host.home}/{LIBRARY} was not found" in said and f"{host.home}/jit" in said
    assert f"DEBUGINFOD_URLS to a server that has build id {build_id(host.kept / LIBRARY)}" in said
    assert not capture.count(f"module LIKE '{host.home}/%' AND function NOT NULL")
    assert capture.count("function = 'adds'")


def test_report_and_merge_name_in_memory(host, capture):
    assert f"{LIBRARY} was not found" in capture.text("captures")
    assert "parcels[i" in capture.text("annotate", "carry", "--symfs", host.kept)
    assert f"{LIBRARY} was not found" in run("merge", "-o", "bare.db", "test.db").stderr
    run("merge", "-o", "merged.db", "--symfs", host.kept, "test.db")
    run("analyze", "-i", "bare.db", "--symfs", host.kept)
    for merged in ["merged.db", "bare.db"]:
        assert Capture(merged).rows("SELECT * FROM samples") == host.truth[0]
    assert not is_named("test.db")


def test_a_deleted_binary_without_a_build_id_is_known_by_its_contents():
    program = compile_program("program", "names/declarations.c",
                              flags=["-O2", "-g", "-Wl,--build-id=none"])
    original = program.read_bytes()
    with started(LOADSTONE, "record", "-o", "test.db", "--no-analyze", "--source", "faults", "--",
                 "sh", "-c", "./program; read line", stderr=subprocess.PIPE) as recorder:
        wait_until(lambda: program in open_files(recorder.pid))
        forged = copy(program, "forged/program")
        forged.write_bytes(original.replace(b"pages", b"cages"))
        shutil.copystat(program, forged)
        program.unlink()
        said = recorder.communicate("\n")[1]
    assert re.search(f"deleted or replaced.*: {program}\n", said)
    assert re.search(f"no build id.*: {program}\n", said)
    assert "has changed" in analyze("--symfs", "forged")
    assert not Capture("test.db").count("object IN ('pages', 'cages')")
    Path("copy").mkdir()
    Path("copy/program").write_bytes(original)
    analyze("--symfs", "copy")
    assert Capture("test.db").count("object = 'pages'")


def test_a_capture_that_was_moved_during_the_recording_is_named():
    record("--source", "faults", "--", "mv", "test.db", "moved.db")
    assert is_named("moved.db") and os.listdir() == ["moved.db"]


@pytest.mark.parametrize("command", ["analyze -i test.db", "report -i test.db >/dev/null",
                                     "merge -o merged.db test.db", "record -- true"])
def test_a_terminal_sees_progress(command, capture):
    shown = run("-qec", f"{LOADSTONE} {command}", "/dev/null", program=tool("script"),
                env={"TERM": "xterm"}, stdin=subprocess.DEVNULL, text=False).stdout
    steps = re.findall(rb"naming \w+.db, step (\d) of 6 \(\w+\)\x1b", shown)
    assert steps == b"1 2 3 4 5 6".split()
    assert "record" in command or re.search(rb"\(code\): \d+%", shown)
    assert b"\r\x1b[K" in shown.rpartition(b"step 6")[2]


@contextlib.contextmanager
def held_up(*arguments):
    """Runs loadstone against a server that never answers. Gives it, and a way to await that."""
    with socket.create_server(("127.0.0.1", 0)) as server, contextlib.ExitStack() as requests, \
            started(LOADSTONE, *arguments, stderr=subprocess.PIPE, start_new_session=True,
                    env={**os.environ, **servers(server.getsockname()[1])},
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        server.settimeout(60)
        yield process, lambda: requests.enter_context(server.accept()[0])


def child_of(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[-1])


@DEBUGINFOD
@pytest.mark.parametrize("stop, send", [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_one_signal_ends_recording_and_the_next_ends_naming(stop, send):
    Path("idle.c").write_text("#include <unistd.h>\n"
                              "int main(void) { return write(1, \"\\n\", 1) + pause(); }")
    compile_program("idle", Path("idle.c").resolve(), flags=["-Wl,--build-id"])
    with held_up("record", "-o", "test.db", "--source", "faults", "--", "./idle") as (
            recorder, await_naming):
        recorder.stdout.readline()
        send(recorder.pid, stop)
        await_naming()
        send(recorder.pid, stop)
        assert recorder.wait(60) == 128 + stop
        assert "naming was stopped" in recorder.stderr.read()
    assert not is_named("test.db")
    analyze()
    assert is_named("test.db")


@DEBUGINFOD
@pytest.mark.parametrize("victim", ["analyze", "its child"])
def test_stopping_analyze_keeps_the_earlier_names(victim, host):
    before = copy(host.at_once.path, "test.db").read_bytes()
    with held_up("analyze", "--force", "-i", "test.db") as (process, await_naming):
        await_naming()
        assert Path("test.db-journal").exists()
        if victim == "analyze":
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
            assert "with the names that it had" in process.stderr.read()
        else:
            os.kill(child_of(process), signal.SIGKILL)
            assert process.wait(60) == 1 and "died of signal 9" in process.stderr.read()
    assert is_named("test.db") and Path("test.db").read_bytes() == before


@DEBUGINFOD
def test_import_can_leave_or_stop_naming():
    done = subprocess.run([tool("perf"), "record", "-q", "-N", "--no-bpf-event", "--buildid-mmap",
                           "-e", "minor-faults:u", "-c", "1", "-d", "-o", "perf.data", "--",
                           compile_program("program", "names/declarations.c")])
    if done.returncode:
        pytest.skip("perf record fails here")
    wanted = imported("perf.data", output="named.db").rows("SELECT * FROM samples")
    later = imported("perf.data", "--no-analyze", output="later.db")
    assert "loadstone analyze -i later.db" in later.done.stderr
    copy("program", "flat/program")
    run("program", program=tool("strip"))
    with held_up("import", "perf.data", "-o", "test.db") as (process, await_naming):
        await_naming()
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
        assert "naming was stopped" in process.stderr.read()
    for path in ["later.db", "test.db"]:
        assert not is_named(path)
        run("analyze", "-i", path, "--symfs", "flat")
        assert Capture(path).rows("SELECT * FROM samples") == wanted
    assert later.count("object = 'pages'")
