"""Each sample goes to the block that was live, and the tracker changes nothing else.

Most workloads here call touch(), which faults PAGES times on a block, so counts are exact.
"""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from harness import (BUILD, LOADSTONE, ROOT, Capture, compile_program, is_sanitized, record, run,
                     started, tool, unprivileged, workload)
from heap_checks import PAGES, faults, library, link_flags, notes, same_as_bare, touches

BYTES = (PAGES + 2) * 4096
SITES = workload("heap_sites")
TRACKER = BUILD / "libloadstone-heap.so"
FAMILY = {
    "plain_site": 1, "zeroed_site": 1, "grown_site": 1, "grown_array_site": 2, "paged_site": 1,
    "page_sized_site": 1, "line_sized_site": 1, "portable_site": 1, "mapped_site": 1,
    "moved_site": 1,
}
OPERATORS = dict.fromkeys([
    "by_new", "by_array", "by_nothrow", "by_nothrow_array", "by_aligned", "by_aligned_array",
    "by_aligned_nothrow", "by_aligned_nothrow_array", "by_container"], 1)


def test_tracker_needs_only_libc_and_exports_only_what_it_must_see():
    def words(*command):
        return subprocess.check_output([*command, TRACKER], text=True).split()

    assert [word for word in words(tool("readelf"), "-d") if word[:4] == "[lib"] == ["[libc.so.6]"]
    exported = set(words(tool("nm"), "-D", "--defined-only")[2::3])
    operators = {name for name in exported if name[:4] in ("_Znw", "_Zna", "_Zdl", "_Zda")}
    assert len(operators) == 20
    assert exported - operators == {
        "malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "memalign", "valloc",
        "pvalloc", "posix_memalign", "free", "mmap", "mmap64", "mremap", "munmap", "dlopen",
        "prctl", "syscall", "clone", "__clone", "setrlimit", "setrlimit64", "prlimit", "prlimit64",
        "mlockall", "malloc_usable_size", "_exit"}


def test_whole_family():
    capture = same_as_bare(SITES, "family")
    assert touches(capture) == FAMILY
    assert capture.rows("SELECT tracked_processes, untracked_processes, dropped_events "
                        "FROM heap_runs") == [(1, 0, 0)]
    assert capture.count("object LIKE 'mapped_site (heap_sites%)' AND object_kind = 'heap' "
                         "AND object_offset = 4096") == 1


def test_whole_family_without_the_tsc():
    assert touches(faults(SITES, "family", env={"LOADSTONE_SYSFS": os.getcwd()})) == FAMILY


def test_whole_family_unprivileged_and_after_exec():
    shutil.copy(SITES, "program")
    assert touches(faults("sh", "-c", "./program family; true", **unprivileged())) == FAMILY


@pytest.mark.parametrize("allocator", ["jemalloc", "mimalloc"])
def test_other_allocators(allocator):
    linked = compile_program("linked", "heap_sites.c", flags=["-O2", "-g", *link_flags(allocator)])
    for command in [linked], ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {library(allocator)}" "$0" $1',
                              SITES]:
        capture = same_as_bare(*command, "family")
        assert touches(capture) == FAMILY
        assert capture.count("module LIKE ?", f"%{allocator}%") > 0


@pytest.mark.skipif(is_sanitized(), reason="a sanitized recorder cannot run with a preload")
def test_users_own_preload_stays_the_allocator():
    env = {"LD_PRELOAD": library("jemalloc")}
    capture = same_as_bare(SITES, "family", env=env)
    assert touches(capture) == FAMILY
    assert capture.count("module LIKE '%jemalloc%'") > 0


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "mimalloc"])
def test_every_new_and_running_out_of_memory(allocator):
    program = compile_program("operators", "heap/operators.cpp", compiler="g++",
                              flags=["-O0", "-g", *link_flags(allocator)])
    # mimalloc's new aborts where the others throw.
    capture = same_as_bare(program, *([] if allocator == "mimalloc" else ["exhaust"]))
    assert touches(capture) == OPERATORS


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0"), ("gcc", "-O2 -fomit-frame-pointer -no-pie"), ("clang", "-O2"),
    ("gcc", "-O2 -Wl,-z,max-page-size=0x200000")])  # with gaps between its segments
def test_callers_of_one_wrapper_are_separate_objects(compiler, flags):
    program = compile_program("program", "heap_sites.c", compiler=compiler,
                              flags=["-g", *flags.split()])
    assert touches(faults(program, "wrappers")) == {
        "first_caller": 3, "second_caller": 3, "third_caller": 3}


def test_totals_and_large_objects_without_samples():
    capture = faults(SITES, "totals")
    totals = capture.rows("SELECT blocks, bytes, peak_bytes, size_gcd FROM sites")
    assert (15, 15 * BYTES, 3 * BYTES, BYTES) in totals
    assert (1, 64 << 20, 64 << 20, 64 << 20) in totals


def test_reused_address_goes_to_its_owner_of_the_moment():
    capture = record("--source", "timer", "--", SITES, "reuse")
    among = "function IN ('use_first', 'use_second') AND addr_quality = 'exact'"
    assert capture.count(among) > 300
    assert capture.share("object LIKE substr(function, 5) || '_site %'", among) >= 0.99


def test_forked_children_inherit_blocks_and_share_mappings():
    capture = same_as_bare(SITES, "forks")
    assert touches(capture) == {"first_site": 3, "second_site": 2, "shared_site": 3}
    assert capture.rows("""SELECT count(DISTINCT pid), count(DISTINCT object_id) FROM samples
                           WHERE object LIKE 'shared_site %'""") == [(3, 1)]
    assert capture.value("SELECT count(*) FROM origins WHERE kind = 'block' AND shared") == 1


def test_many_children_of_a_large_heap():
    capture = faults(workload("heap_forks"), 100_000, 100)
    assert touches(capture) == {"inherited_site": 2, "worker_site": 1}
    totals = capture.rows("SELECT blocks, bytes, peak_bytes FROM sites")
    # What a child frees of its inheritance stays live in the parent.
    assert {(100_000, 800_000, 800_000), (1, BYTES, BYTES)} <= set(totals)
    assert capture.value("SELECT tracked_processes FROM heap_runs") == 101


def test_child_in_a_new_pid_namespace_is_untracked_and_costs_its_parent_nothing():
    capture = same_as_bare(SITES, "namespace")
    if capture.done.returncode == 77:
        pytest.skip("new namespaces are not allowed here")
    assert touches(capture) == {"[heap]": 1, "first_site": 1, "mapped_site": 1}
    assert "pid namespace" in notes(capture)


def test_partly_unmapped_and_replaced_mappings():
    touched = touches(faults(SITES, "mappings"))
    assert set(touched) == {"large_mapping", str(Path("mapped").resolve())}
    assert touched["large_mapping"] == 2


def test_faults_inside_calloc_and_realloc_go_to_the_new_block():
    capture = faults(SITES, "filling")
    # Of each block's 100 pages, malloc's own headers have touched a few before.
    assert capture.count("object LIKE 'clearing_site %'") >= 95
    assert capture.count("object LIKE 'grown_site %'") >= 95


def test_more_threads_than_chunks_on_small_stacks():
    capture = faults(SITES, "threads", flags=["-m", 1024])
    assert set(touches(capture)) == {"first_site"}
    assert capture.value("SELECT dropped_events FROM heap_runs") == 0
    assert capture.value("SELECT max(blocks) FROM sites") == 9000


def test_file_does_not_grow_with_allocations():
    capture = record("--source", "timer", "-F", 100, "--", workload("heap_churn"), 1_000_000)
    assert capture.value("SELECT events + dropped_events FROM heap_runs") > 1_990_000
    assert capture.value("SELECT count(*) FROM regions") <= capture.count()


@pytest.mark.parametrize("hazard", ["errno", "signals", "forks", "vfork", "daemon", "cancel",
                                    "coroutines", "jumps", "switches", "harmless"])
def test_hazards(hazard):
    capture = same_as_bare(workload("heap_hazards"), hazard)
    assert capture.done.returncode == 0
    assert touches(capture) == {"late_site": 1}
    assert "heap" not in notes(capture)


@pytest.mark.parametrize("runtime", [[], ["-static-libstdc++"]])
def test_cxx_plugin_in_a_c_host(runtime):
    host = compile_program("host", "heap/host.c")
    plugin = compile_program("plugin.so", "heap/throwing_plugin.cpp", compiler="g++",
                             flags=["-O2", "-g", "-shared", "-fPIC", *runtime])
    capture = same_as_bare(host, plugin, plugin)
    assert capture.done.stdout == "thrown\ndestructor ran\n" * 2
    assert touches(capture) == {"run": 2}


def test_each_plugin_keeps_its_own_operator_new():
    flags = ["-O2", "-g", "-shared", "-fPIC"]
    plain = compile_program("plain.so", "heap/throwing_plugin.cpp", compiler="g++", flags=flags)
    own = compile_program("own.so", "heap/throwing_plugin.cpp", compiler="g++",
                          flags=[*flags, "-DOWN_NEW"])
    capture = same_as_bare(compile_program("host", "heap/host.c"), plain, own, plain)
    assert capture.done.stdout.count("own new") == 1


def test_other_code_at_the_same_address_after_dlclose():
    twins = [compile_program(f"{name}.so", "heap/twin_plugin.c", flags=[
        "-O2", "-g", "-shared", "-fPIC", f"-DNAME={name}", f"-DFRAME_BYTES={frame}"])
        for name, frame in [("castor", 256), ("pollux", 1024)]]
    capture = faults(compile_program("host", "heap/host.c"), *twins, twins[0])
    assert touches(capture) == {"castor": 2, "pollux": 1}


@pytest.mark.parametrize("sanitizer", ["address", "thread", "leak"])
def test_sanitized_programs_run_untracked(sanitizer):
    library(sanitizer[0] + "san")
    program = compile_program("program", "heap_sites.c", flags=["-g", f"-fsanitize={sanitizer}"])
    if subprocess.run([program, "wrappers"], capture_output=True).returncode:
        pytest.skip(f"-fsanitize={sanitizer} does not work on this kernel")
    for command in [program], ["sh", "-c", 'ASAN_OPTIONS=verbosity=0 "$0" $1', program]:
        capture = same_as_bare(*command, "wrappers", flags=["--no-analyze"])
        assert "heap was not tracked in program" in notes(capture)
        assert "sanitizer" in notes(capture)


def test_static_program_falls_back_to_mappings():
    program = compile_program("program", "heap_sites.c", flags=["-O2", "-g", "-static"])
    capture = same_as_bare(program, "wrappers")
    assert touches(capture) == {"[heap]": 9}
    assert "heap was not tracked in program" in capture.done.stderr


def test_private_arena_falls_back_to_its_mapping():
    program = compile_program("program", "heap_sites.c", "heap/own_allocator.c")
    capture = same_as_bare(program, "wrappers")
    assert touches(capture) == {"[anon]": 9}
    assert "its own malloc" in capture.done.stderr


def test_32_bit_child_sees_no_complaint():
    if not os.path.exists("/lib/ld-linux.so.2"):
        pytest.skip("libc6-i386 is not installed")
    program = compile_program("old", "heap/exit32.c", flags=["-m32", "-nostdlib", "-pie",
                                                             "-Wl,-e,start"])
    if subprocess.run(["sh", "-c", program], capture_output=True).returncode:
        pytest.skip("this kernel does not run 32-bit programs")
    assert "heap was not tracked in old" in notes(same_as_bare("sh", "-c", f"{program}; echo $?"))


def test_low_address_space_limit():
    capture = same_as_bare("sh", "-c", 'ulimit -v 100000; exec "$0" totals', SITES)
    assert capture.done.returncode == 0
    assert "ulimit -v" in notes(capture)


def test_cleared_environment():
    capture = same_as_bare("env", "-i", SITES, "wrappers")
    assert touches(capture) == {"[heap]": 9}
    assert "heap was not tracked in heap_sites" in notes(capture)


def test_no_heap_preloads_nothing():
    capture = faults("sh", "-c", 'echo "$LD_PRELOAD"; exec "$0" wrappers', SITES,
                     flags=["--no-heap"])
    assert "loadstone" not in capture.done.stdout
    assert touches(capture) == {"[heap]": 9}


def test_recording_inside_a_recording():
    faults(LOADSTONE, "record", "--source", "faults", "-o", "inner.db", "--", SITES, "family",
           flags=["--no-analyze"])
    assert touches(Capture("inner.db")) == FAMILY


@pytest.mark.parametrize("prefix", ["plain", "with space"])
def test_installed(prefix):
    subprocess.run([tool("cmake"), "--install", BUILD, "--prefix", Path(prefix).resolve()],
                   check=True, capture_output=True)
    assert Path(prefix, "include/loadstone.h").exists()
    assert touches(same_as_bare(SITES, "family", program=Path(prefix, "bin/loadstone"))) == FAMILY


def test_missing_tracker_is_a_note():
    capture = same_as_bare(SITES, "wrappers", program=Path(shutil.copy(LOADSTONE, ".")).resolve())
    assert "libloadstone-heap.so" in capture.done.stderr
    assert touches(capture) == {"[heap]": 9}


class Flood:
    """A recorded program that stops before and after it allocates more than the segment holds."""

    def __init__(self, recorder):
        self.recorder = recorder
        assert recorder.stdout.readline() == "ready\n"

    def go_on(self, until):
        self.recorder.stdin.write("\n")
        self.recorder.stdin.flush()
        assert self.recorder.stdout.readline() == until


def flooding(*flags):
    return started(LOADSTONE, "record", "--source", "faults", "-o", "test.db", *flags, "--", SITES,
                   "flood", stderr=subprocess.DEVNULL)


def wait_for(query):
    """Until the capture that is being written has a row for the query."""
    for _ in range(300):
        with contextlib.suppress(sqlite3.OperationalError):
            if Capture("test.db").rows(query):
                return
        time.sleep(0.1)
    pytest.fail(f"nothing for {query}")


def test_stalled_recorder_makes_samples_unknown_never_wrong():
    with flooding() as recorder:
        flood = Flood(recorder)
        wait_for("SELECT 1 FROM sites")
        recorder.send_signal(signal.SIGSTOP)
        flood.go_on(until="ready\n")
        recorder.send_signal(signal.SIGCONT)
        wait_for("SELECT 1 FROM heap_runs WHERE events > 1000000")
        flood.go_on(until="flood: done\n")
        assert recorder.wait() == 0
    capture = Capture("test.db")
    assert touches(capture) == {"first_site": 1, "[heap]": 1, "plain_site": 1, "paged_site": 1}
    assert "heap events were dropped" in notes(capture)


def test_killed_recorder_leaves_its_sites_and_the_program_runs_on():
    with flooding() as recorder:
        flood = Flood(recorder)
        wait_for(f"SELECT 1 FROM sample_rows JOIN regions ON regions.id = region_id "
                 f"WHERE size = {BYTES} GROUP BY region_id HAVING count(*) >= {PAGES}")
        recorder.kill()
        flood.go_on(until="ready\n")
        flood.go_on(until="flood: done\n")
    run("analyze", "-i", "test.db")
    assert touches(Capture("test.db")) == {"first_site": 1}


def test_program_outlives_the_recording():
    with flooding("--duration", 0.2) as recorder:
        flood = Flood(recorder)
        wait_for("SELECT 1 FROM recordings WHERE complete")
        flood.go_on(until="ready\n")
        flood.go_on(until="flood: done\n")
        assert recorder.wait() == 0


def test_named_ranges():
    capture = same_as_bare(workload("heap_ranges"), "names")
    assert touches(capture) == {"particles": 1, "pool": 1, "outer": 2, "inner": 1, "make_arena": 2}
    assert capture.rows("SELECT DISTINCT type FROM samples WHERE object = 'particles'") == [
        ("struct particle",)]


@pytest.mark.parametrize("flags", [["--paused"], ["--paused", "--no-heap"]])
def test_paused_keeps_only_regions_of_interest(flags):
    assert touches(faults(workload("heap_ranges"), "interest", flags=flags)) == {"pool": 3}


def test_paused_without_a_region_says_so():
    capture = faults(SITES, "family", flags=["--paused"])
    assert capture.count() == 0
    assert "loadstone_begin()" in capture.done.stderr


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-xc -std=c89"), ("clang", "-xc -std=c11"), ("g++", "-xc++ -std=c++98"),
    ("clang++", "-xc++ -std=c++17"), ("gcc", "-xc -DLOADSTONE_DISABLE")])
def test_header_compiles_cleanly(compiler, flags):
    subprocess.run([tool(compiler), *flags.split(), "-Wall", "-Wextra", "-pedantic", "-Werror",
                    f"-I{ROOT}/include", "-fsyntax-only", "-"], text=True, check=True,
                   input="#include <loadstone.h>\n")


REAL_PROGRAMS = {
    "sqlite3": [":memory:", """CREATE TABLE t AS WITH RECURSIVE n(i) AS
        (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
        SELECT i, printf('%x', i * 2654435761) AS s FROM n;
        CREATE INDEX by_s ON t(s); SELECT count(DISTINCT s) FROM t"""],
    "python3": ["-c", "d = {str(i): [i] for i in range(600000)}; print(len(sorted(d)))"],
    "g++": ["-O2", "-S", "-o", "-", "-D_GNU_SOURCE", ROOT / "tests/workloads/heap/operators.cpp"],
}


@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs(name):
    command = [tool(name), *REAL_PROGRAMS[name]]
    capture = record("--source", "timer", "-F", 4000, "--", *command)
    assert capture.done.stdout == subprocess.check_output(command, text=True)
    among = "addr_quality = 'exact' AND object_kind IN ('heap', 'anon')"
    assert capture.share("object NOT LIKE '[%'", among) >= 0.9
