"""Each address gets the kind and name of what lay there at its time."""

import itertools
import os
import shutil

import pytest
from harness import Capture, attached, compile_program, record, started, tool


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("places")
    compile_program(folder / "places", "places/places.c")
    for name in ("first", "second"):
        compile_program(folder / f"{name}.so", "places/library.c",
                        flags=("-O2", "-g", "-shared", "-fPIC", f"-DTABLE={name}_table"))
    return folder


def check_globals(capture):
    offsets = [offset for offset, in capture.rows(
        "SELECT object_offset FROM samples WHERE object = 'big' AND object_kind = 'global'")]
    # Its first and last pages are shared with neighbours, which may have touched them.
    assert set(range(4096 + 24, (8 << 20) - 4096, 4096)) <= set(offsets)
    for name in ("left", "right", "patched"):
        assert capture.rows("SELECT object_offset FROM samples WHERE object = ?", name) == [
            (page * 4096 + 24,) for page in range(4)]


@pytest.mark.parametrize("flags", [
    ("-pie", "-fPIE"), ("-no-pie",), ("-static", "-w"), ("-static-pie", "-w"), ("-fuse-ld=lld",),
    ("-fuse-ld=lld", "-no-pie"), ("-Wl,-z,noseparate-code",), ("-Wl,-z,max-page-size=0x200000",),
    ("-mcmodel=medium",)], ids=" ".join)
def test_globals_under_each_linker(flags):
    if "-fuse-ld=lld" in flags:
        tool("ld.lld")
    program = compile_program("places", "places/places.c", flags=("-O1", *flags))
    check_globals(record("--source", "faults", "--", program, "globals"))


def test_globals_without_address_randomisation(built):
    check_globals(record("--source", "faults", "--", tool("setarch"), "-R", built / "places",
                         "globals"))


@pytest.mark.parametrize("name", ["with spaces", "odd (deleted)", "new\nline"])
def test_odd_program_paths(built, folder, name):
    shutil.copy(built / "places", name)
    capture = record("--source", "faults", "--", f"./{name}", "globals")
    assert capture.rows("SELECT DISTINCT module FROM samples WHERE object = 'big'") == [
        (str(folder.resolve() / name),)]


def check_hot(capture, folder):
    for kind, name in [("stack", "%"), ("tls", "own_counts"), ("tls", "library_counts"),
                       ("file", str(folder.resolve() / "data"))]:
        share = capture.share(f"object_kind = '{kind}' AND object LIKE '{name}'", "addr NOT NULL")
        assert 0.12 < share < 0.4, (kind, name)


@pytest.mark.parametrize("options", [(), ("--no-heap",)])
def test_worker_stack_tls_and_file(built, folder, options):
    check_hot(record("--source", "timer", "-F", 4000, *options, "--", built / "places", "hot",
                     "data", built / "first.so"), folder)


def test_the_same_when_the_loader_is_run_by_name(built, folder):
    check_hot(record("--source", "timer", "-F", 4000, "--", "/lib64/ld-linux-x86-64.so.2",
                     built / "places", "hot", "data", built / "first.so"), folder)


def test_the_same_when_attached_to_a_deleted_program(built, folder):
    shutil.copy(built / "places", "gone")
    with started("./gone", "hot", "data", built / "first.so", "wait") as target:
        target.stdout.readline()
        os.unlink("gone")
        with attached(target.pid, "--source", "timer", "-F", 4000) as recorder:
            target.stdin.close()
            assert recorder.wait(60) == 0
    capture = Capture("test.db")
    check_hot(capture, folder)
    assert capture.share(f"module = '{folder.resolve()}/gone' AND function = 'spin'") > 0.8


@pytest.mark.parametrize("options", [(), ("--no-heap",)])
def test_reused_address_is_named_by_time(built, options):
    capture = record("--source", "faults", *options, "--", built / "places", "reuse", "a", "b")
    start = int(capture.done.stdout)
    names = [os.path.basename(name) if kind == "file" else "memory" for kind, name in capture.rows(
        "SELECT object_kind, object FROM samples WHERE addr - ? BETWEEN 0 AND 65535 "
        "AND addr % 4096 = 24 ORDER BY time_ns", start)]
    runs = [(name, len(list(run))) for name, run in itertools.groupby(names)][-4:]
    # One fault can map many pages of a file.
    assert [name for name, _ in runs] == ["a", "memory", "b", "memory"]
    assert runs[1][1] == runs[3][1] == 16


@pytest.mark.parametrize("options", [(), ("--no-heap",)])
def test_closed_library_leaves_no_name_behind(built, options):
    capture = record("--source", "faults", *options, "--", built / "places", "plugins",
                     built / "first.so", built / "second.so")
    assert capture.count("object = 'first_table'") == 16
    assert capture.count("object = 'second_table'") == 16


def test_memory_moved_over_a_file_does_not_take_its_name(built):
    capture = record("--source", "faults", "--no-heap", "--", built / "places", "moved",
                     built / "first.so")
    kinds = capture.rows("SELECT object_kind FROM samples WHERE addr - ? BETWEEN 0 AND 65535 "
                         "AND op = 'store' AND module LIKE '%/places'", int(capture.done.stdout))
    assert len(kinds) == 16 and set(kinds) <= {("anon",), (None,)}


def test_stack_of_a_thread_that_has_no_sample(built):
    with started(built / "places", "lend") as target:
        target.stdout.readline()
        with attached(target.pid, "--source", "timer") as recorder:
            target.stdin.close()
            assert recorder.wait(60) == 0
    assert Capture("test.db").share("object_kind = 'stack'", "addr NOT NULL") > 0.9


def test_thousands_of_merged_neighbours(built):
    capture = record("--source", "faults", "--no-heap", "--", built / "places", "neighbours")
    assert capture.count("object_kind = 'anon' AND object_offset % 65536 = 24 "
                         "AND module LIKE '%/places'") == 2000


def test_tasks_shorter_than_a_period_are_reported(built):
    capture = record("--source", "timer", "--", built / "places", "short", 2000)
    assert capture.value("SELECT count(*) FROM threads") == 2001
    unsampled = capture.value("SELECT count(*) FROM threads WHERE samples = 0")
    assert unsampled > 1000
    for text in (capture.done.stderr, " ".join(capture.text().split())):
        assert f"{unsampled} of 2001 tasks had no sample" in text and "-F " in text
    assert capture.value("SELECT 1.0 * unsampled_cpu_ns / cpu_ns FROM captures") > 0.3


@pytest.mark.parametrize("layout", ["guarded", "unguarded"])
def test_arrays_merged_with_a_stack_are_not_that_stack(layout):
    with started(compile_program("beside", "places/beside_stack.c"), layout) as target:
        target.stdout.readline()
        capture = record("--source", "timer", "-F", 4000, "--stop-after", 400, "-p", target.pid)
    assert capture.value("SELECT count(DISTINCT tid) FROM samples WHERE addr NOT NULL") == 2
    assert capture.share("object_kind = 'anon'", "addr NOT NULL") > 0.95
