"""Code that is not where a binary put it: generated at run time, or copied. Also fences."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Capture, attached, compile_program, record, started, tool
from perf_data import imported

TIMER = ["--source", "timer", "-F", 2000]
FIRST, SECOND = "object = 'first'", "object = 'second'"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    compile_program(folder / "jit", "code/jit.c")
    compile_program(folder / "remapped", "code/remapped.c", flags=["-O2", "-g", "-ldl"])
    compile_program(folder / "library.so", "code/remapped.c",
                    flags=["-O2", "-g", "-DLIBRARY", "-shared", "-fPIC"])
    return folder


@pytest.fixture(autouse=True)
def at_hand(programs, folder, monkeypatch):
    shutil.copytree(programs, folder, dirs_exist_ok=True)
    monkeypatch.setenv("HOME", str(folder))


def remove_maps(pids):
    for pid in pids.split():
        for path in Path("/tmp").glob(f"perf-{pid}.map*"):
            path.unlink()


def jitted(way, *options):
    capture = record(*TIMER, *options, "--", "./jit", way)
    remove_maps(capture.done.stdout)
    return capture


def names(capture, among):
    assert capture.count(among) > 20
    return {name for name, in capture.rows(f"SELECT DISTINCT function FROM samples WHERE {among}")}


@contextlib.contextmanager
def attached_to(*command):
    """Records the program from its first line of output, which it yields, to its end."""
    with started(*command, "wait") as process:
        line = process.stdout.readline()
        with attached(process.pid, *TIMER) as recorder:
            process.communicate("\n")
            assert recorder.wait() == 0
        yield line


def perf_record(*arguments):
    done = subprocess.run([tool("perf"), "record", "-q", "-N", "--no-bpf-event", "--buildid-mmap",
                           "-o", "perf.data", "-e", "cpu-clock:u", *arguments],
                          capture_output=True, text=True)
    # When its target ends first, perf ends its command with a signal, and dies of the same.
    if done.returncode > 0:
        pytest.skip(f"perf record fails here: {done.stderr[:200]}")
    return done.stdout


def programs_of(capture):
    return {path and Path(path).name for path, in capture.rows(
        "SELECT path FROM spaces LEFT JOIN modules m ON m.id = program_id")}


@pytest.mark.parametrize("way", ["plain", "at_exit", "malformed", "memfd"])
def test_a_map_names_generated_code(way):
    capture = jitted(way)
    assert names(capture, FIRST) == {"adds"}
    assert "generated code" not in capture.done.stderr


@pytest.mark.parametrize("way, reason", [
    ("missing", "was not found"), ("stale", "is older than the process"),
    ("foreign", "belongs to another user"), ("fifo", "is not a regular file"),
    ("link", "is not a regular file")])
def test_a_doubtful_map_names_nothing(way, reason):
    if way == "foreign" and os.geteuid():
        pytest.skip("only root can give a file away")
    capture = jitted(way)
    assert names(capture, FIRST) == {None}
    assert reason in capture.text() and "--perf-basic-prof" in capture.done.stderr


@pytest.mark.parametrize("way", ["reused", "rewritten"])
def test_an_address_that_is_used_again(way):
    capture = jitted(way)
    assert capture.share("function = 'adds'", FIRST) > 0.5
    assert capture.share("function = 'xors'", SECOND) > 0.5
    assert "xors" not in names(capture, FIRST) and "adds" not in names(capture, SECOND)


def test_a_late_map_does_not_name_what_was_there_before():
    capture = jitted("replaced_unlisted")
    assert names(capture, FIRST) == {None}
    assert capture.share("function = 'xors'", SECOND) > 0.5


@pytest.mark.parametrize("way, name", [("fork", "adds"), ("fork_other", "xors"),
                                       ("fork_unlisted", None)])
def test_a_forked_child(way, name):
    capture = jitted(way)
    assert (names(capture, FIRST), names(capture, SECOND)) == ({"adds"}, {name})
    assert programs_of(capture) == {"jit"}


def test_generated_callers():
    capture = jitted("caller", "--call-graph", "dwarf")
    inside = capture.count("function = 'called_back'")
    assert inside and capture.rows(
        "SELECT function, count(*) FROM stacks WHERE depth IN (1, 2) AND sample_id IN "
        "(SELECT sample_id FROM stacks WHERE depth = 0 AND function = 'called_back') "
        "GROUP BY depth, 1") == [("adds", inside), ("main", inside)]
    assert capture.value("SELECT count(*) FROM allocation_stacks WHERE function = 'adds'") == 1


@pytest.mark.parametrize("way, name", [("plain", "adds"), ("stale", None)])
def test_attached_to_generated_code(way, name):
    with attached_to("./jit", way) as pid:
        remove_maps(pid)
    assert names(Capture("test.db"), FIRST) == {name}
    assert programs_of(Capture("test.db")) == {"jit"}


def test_a_container_has_its_own_map_and_pid():
    command = [tool("unshare"), "--pid", "--mount", "--fork", "sh", "-c",
               'mount -t tmpfs none /tmp && exec "$@"', "sh"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("namespaces cannot be made here")
    capture = record(*TIMER, "--", *command, "./jit", "at_exit")
    assert capture.done.stdout == "1\n" and names(capture, FIRST) == {"adds"}


def test_imported_generated_code():
    pid = perf_record("./jit", "plain").strip()
    Path("root/tmp").mkdir(parents=True)
    shutil.copy(f"/tmp/perf-{pid}.map", "root/tmp")
    capture = imported("perf.data")
    assert capture.share("function = 'adds'") > 0.8 and programs_of(capture) == {"jit"}
    os.utime(f"/tmp/perf-{pid}.map", (1000, 1000))
    capture = imported("perf.data")
    remove_maps(pid)
    assert not capture.count("function = 'adds'") and "older than" in capture.done.stderr
    assert imported("perf.data", "--symfs", "root").share("function = 'adds'") > 0.8


def assert_walks_rows(capture):
    assert capture.share("function = 'walk'") > 0.8
    assert capture.share("type = 'struct row' AND field = 'hits'", "addr NOTNULL") > 0.8


@pytest.mark.parametrize("way, options", [("fixed", []), ("mremap", []), ("memfd", []),
                                          ("library", []), ("mremap", ["--no-heap"])])
def test_copied_code_keeps_its_names(way, options):
    capture = record(*TIMER, *options, "--", "./remapped", way)
    assert_walks_rows(capture)
    assert options or capture.share("object LIKE 'make_rows %'", "addr NOTNULL") > 0.8


@pytest.mark.parametrize("way", ["fixed", "memfd", "library"])
def test_attached_to_copied_code(way):
    with attached_to("./remapped", way):
        assert_walks_rows(Capture("test.db"))


@pytest.mark.parametrize("way, options", [("fixed", []), ("fixed", ["-d"]), ("memfd", [])])
def test_imported_copied_code(way, options):
    perf_record(*options, "./remapped", way)
    assert imported("perf.data").share("function = 'walk'") > 0.8


def test_imported_from_a_process_that_had_copied_its_code():
    with started("./remapped", "fixed", "wait") as process:
        process.stdout.readline()
        # perf runs its command once it is sampling.
        perf_record("-p", str(process.pid), "sh", "-c",
                    f"echo > /proc/{process.pid}/fd/0; exec sleep 0.2")
    capture = imported("perf.data")
    assert capture.share("function = 'walk'") > 0.8 and programs_of(capture) == {"remapped"}


def test_shared_memory_is_told_from_private():
    with attached_to("./jit", "shared") as pid:
        remove_maps(pid)
    assert Capture("test.db").share("object = '[shared anon]'") > 0.8


@pytest.mark.parametrize("way", ["unloaded_library", "beside"])
def test_other_code_where_a_binary_could_be_has_no_name(way):
    perf_record("./remapped", way)
    for capture in (record(*TIMER, "--", "./remapped", way),
                    imported("perf.data", output="imported.db")):
        assert capture.share("module ISNULL AND function ISNULL") > 0.8
        assert not capture.count("function = 'walk'")


@pytest.mark.parametrize("fence", ['asm volatile("mfence")',
                                   'asm volatile("lock addl $0,-0x40(%rsp)")',
                                   "__atomic_thread_fence(__ATOMIC_SEQ_CST)"])
def test_a_fence_is_charged_to_its_store(fence):
    program = compile_program("fences", "code/fences.c", flags=["-O2", "-g", f"-DFENCE={fence}"])
    capture = record(*TIMER, "--", program)
    assert capture.share("object = 'fenced' AND op = 'store'", "function = 'main'") > 0.9
