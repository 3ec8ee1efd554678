"""`loadstone try`: that each fix reaches its object and no other. Speed is left to tests/bench."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from fix_checks import ONE_PAIR, Tried, huge_page_mode, tried
from harness import compile_program, record, run, tool, unprivileged, workload
from heap_checks import link_flags

SUBJECTS = workload("fix_subjects")
MIB = 1 << 20
FAULTS = ("--source", "faults")

asks_for_huge_pages = pytest.mark.skipif(
    huge_page_mode() != "madvise", reason="huge pages are not given just to those who ask")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return record(*FAULTS, "--", SUBJECTS, "pages", output=tmp_path_factory.mktemp("try") / "db")


def advised(seen):
    return {name for name, values in seen.items() if values["advised"]}


@asks_for_huge_pages
@pytest.mark.parametrize("name, shown, blocks, size, change", [
    ("array", "array", 1, 10 * MIB, "on array (fix_subjects.c:"),
    ("window", "window", 1, 10 * MIB, "MADV_HUGEPAGE"),
    ("table", "table", 1, 6 * MIB, "on table (fix_subjects.c:"),
    ("list", "link", 20000, 20000 * 208, "through a pool")])
def test_huge_pages_go_to_one_object(pages, name, shown, blocks, size, change):
    done = tried(pages, "huge-pages", name, SUBJECTS, "pages")
    assert not advised(done.before) and advised(done.after) == {shown}
    assert sorted(each["advised"] for each in done.seen[shown]) == [0, 0, 1, 1]
    assert (done.row["fix"], done.row["variable"], done.row["blocks"]) == ("huge-pages", name,
                                                                           blocks)
    assert size - 4096 <= done.row["bytes"] <= size and change in done.row["change"]
    assert done.row["confirmed_bytes"] == pytest.approx(done.after[shown]["huge"] << 10, rel=0.01)
    assert done.row["confirmed_bytes"] >= 2 * MIB
    assert done.row["fixed_page_faults"] < done.row["page_faults"]
    assert (done.row["verdict"], done.row["speedup_low"]) == ("inconclusive", None)


@asks_for_huge_pages
def test_a_site_is_found_with_other_arguments_in_a_script_and_without_privileges(pages):
    copy = shutil.copy(SUBJECTS, "renamed")
    os.chmod(shutil.copy(pages.path, "loadstone.db"), 0o644)
    done = Tried(run("try", "--fix", "Huge_Pages", "--object", "array", *ONE_PAIR, "--",
                     "sh", "-c", f"./{copy} pages 12 && ./{copy} pages 14", **unprivileged()))
    assert (done.row["blocks"], done.row["bytes"]) == (2, 26 * MIB)


@asks_for_huge_pages
def test_a_small_mapping_joins_a_huge_page(pages):
    done = tried(pages, "huge-pages", "window", SUBJECTS, "pages", 1)
    assert advised(done.after) == {"window"} and done.after["window"]["huge"] == 2048
    assert "came from a pool" in done.row["evidence"]


@asks_for_huge_pages
def test_an_initialised_global_leaves_its_file_and_keeps_its_values():
    program = compile_program("program", "fix_subjects.c", flags=["-g", "-DPRESET=7", "-lnuma"])
    done = tried(record(*FAULTS, "--", program, "pages"), "huge-pages", "table", program, "pages")
    assert advised(done.after) == {"table"} and done.after["table"]["huge"] >= 2048
    assert done.row["change"].startswith("Copy table")


@asks_for_huge_pages
def test_recycled_memory_neither_passes_a_fix_on_nor_escapes_it():
    capture = record(*FAULTS, "--", SUBJECTS, "recycled")
    for name, change in [("earlier", "Call madvise"), ("later", "Allocate later")]:
        done = tried(capture, "huge-pages", name, SUBJECTS, "recycled")
        assert {name for name, seen in done.after.items() if seen["huge"]} == {name}
        assert advised(done.after) == {name} and done.row["change"].startswith(change)
        assert "Without the fix it had 0% in huge pages." in done.row["evidence"]


@asks_for_huge_pages
def test_a_forked_worker_is_fixed_and_checked():
    capture = record(*FAULTS, "--", SUBJECTS, "worker")
    done = tried(capture, "huge-pages", "own", SUBJECTS, "worker")
    assert done.row["confirmed_bytes"] == pytest.approx(done.after["own"]["huge"] << 10, rel=0.01)


@asks_for_huge_pages
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-O0", "-g", "-no-pie"]), ("clang", ["-O2", "-g", "-Wl,--build-id=none"]),
    ("gcc", ["-O2"])])
def test_sites_and_globals_of_other_builds(compiler, flags):
    program = compile_program("program", "fix_subjects.c", compiler=compiler,
                              flags=[*flags, "-lnuma"])
    capture = record(*FAULTS, "--", program, "pages")
    first = capture.value("SELECT object_id FROM samples JOIN objects USING (object_id) "
                          "WHERE blocks = 1 AND size = ? ORDER BY sample_id", 10 * MIB)
    for name, shown in [(f"#{first}", "array"), ("table_twin", "table_twin")]:
        assert advised(tried(capture, "huge-pages", name, program, "pages").after) == {shown}


def test_align_parts_two_counters():
    capture = record("--source", "timer", "--", SUBJECTS, "counters", 10_000_000)
    done = tried(capture, "align", "counters", SUBJECTS, "counters", 1000)
    assert done.before["counters"] == {"apart": 0, "total": 2000}
    assert done.after["counters"] == {"apart": 1, "total": 2000}
    assert (done.row["blocks"], done.row["bytes"]) == (3, 24)
    assert "aligned_alloc(64, size), and then memset" in done.row["change"]


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_each_form_of_new(allocator):
    program = compile_program("program", "fixes/containers.cpp", compiler="g++",
                              flags=["-O2", "-g", "-std=c++17", *link_flags(allocator)])
    capture = record("--source", "timer", "-F", 5000, "--", program, "hot")
    cells, _, wides = (f"#{row[0]}" for row in capture.rows(
        "SELECT object_id FROM objects WHERE blocks = 10000 ORDER BY line"))
    done = tried(capture, "align", cells, program)
    assert done.row["blocks"] == 10000 and "alignas(64)" in done.row["change"]
    assert done.before["misplaced"]["cells"] > 0 and done.after["misplaced"]["cells"] == 0
    assert done.after["misplaced"]["twins"] > 0
    pointers = capture.value("SELECT object_id FROM objects WHERE size = 40000 ORDER BY line")
    assert "std::align_val_t{64}" in tried(capture, "align", f"#{pointers}", program).row["change"]
    assert tried(capture, "keep-freed", wides, program).after["misplaced"]["wides"] == 0


def test_a_deeply_bound_library_frees_fixed_blocks_and_has_its_own_site():
    plugin = compile_program("deep.so", "heap/deep_plugin.c", flags=["-g", "-shared", "-fPIC"])
    host = compile_program("host", "fixes/deep_host.c", flags=["-O2", "-g", "-ldl"])
    capture = record(*FAULTS, "--", host, plugin)
    assert tried(capture, "keep-freed", "deep_host.c", host, plugin).row["blocks"] == 3000
    assert tried(capture, "align", "deep_plugin.c", host, plugin).after["plugin"]["aligned"] == 3000


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_the_allocators_promises_hold(allocator):
    program = compile_program("program", "fix_promises.c",
                              flags=["-O2", "-g", *link_flags(allocator)])
    fixes = ["align", "keep-freed"] + ["huge-pages"] * (huge_page_mode() != "never")
    record(*FAULTS, "--", program, output="loadstone.db")
    done = run("try", *(f"--fix={fix}" for fix in fixes), "--object", "site", *ONE_PAIR, "--",
               program)
    rows = json.loads(done.stdout)["rows"]
    assert [row["fix"] for row in rows] == fixes
    assert all(row["blocks"] > 1000 and row["bytes"] < 1 << 30 for row in rows)


@pytest.mark.parametrize("way, sites", [("trimmed", {"first", "second", "third"}),
                                        ("mapped", {"window"})])
def test_a_findings_command_keeps_all_its_sites(way, sites):
    compile_program("buffers", "refaults/buffers.c")
    capture = record("--source", "timer", "--", "./buffers", way, output="my run.db")
    [finding] = [it for it in capture.report()["findings"] if it["kind"] == "page faults"]
    assert (finding["fix"], finding["try"]) == (
        "keep-freed", f"loadstone try --fix keep-freed -- ./buffers {way}")
    [printed] = [line for line in run("report", "-i", "my run.db").stdout.splitlines()
                 if "loadstone try" in line and "--fix keep-freed" in line]
    row = Tried(run("try", *ONE_PAIR, *shlex.split(printed)[2:])).row
    assert row["object"] == finding["subject"]
    assert set(re.split(", | and ", row["object_label"])) == sites
    assert row["fixed_page_faults"] < row["page_faults"] / 3 and "between uses" in row["change"]


def test_what_is_kept_stays_in_proportion():
    capture = record(*FAULTS, "--", SUBJECTS, "varied")
    done = tried(capture, "keep-freed", "varied", "sh", "-c", f"{SUBJECTS} varied; true")
    assert done.row["blocks"] == 80 and "; 39 reused" in done.row["evidence"]
    assert done.after["varied"]["peak"] < 2 * done.before["varied"]["peak"]


@asks_for_huge_pages
def test_the_findings_choose_the_fix_and_the_text_ends_with_the_change():
    capture = record("--source", "timer", "--", SUBJECTS, "chase", 256, 5_000_000,
                     output="loadstone.db")
    [finding] = [it for it in capture.report()["findings"] if it["fix"]]
    assert finding["kind"] == "huge pages"
    assert finding["try"].startswith("loadstone try --fix huge-pages --object 'cycle' -- ")
    done = run("try", "--runs", 2, "--", SUBJECTS, "chase", 16, 10)
    assert "up to 6 times" in done.stderr.splitlines()[0] and "pair 1 of 2" in done.stderr
    assert "chase end" not in done.stdout + done.stderr
    assert "It reached 1 block of 16 MiB" in done.stdout
    assert "MADV_HUGEPAGE) on cycle (fix_subjects.c:" in done.stdout.splitlines()[-1]


def test_a_real_program_gives_the_same_output():
    with open("input", "w") as file:
        file.write("".join(f"{number * 7919 % 100003}\n" for number in range(100_000)))
    xz = [tool("xz"), "-3", "-T1"]
    expected = subprocess.check_output([*xz, "-c", "input"])
    capture = record(*FAULTS, "--", *xz, "-k", "input")
    fixes = ["align"] + ["huge-pages"] * (huge_page_mode() != "never")
    with open("input") as file:
        run("try", "-i", capture.path, *(f"--fix={fix}" for fix in fixes), "--runs", 1, "--",
            "sh", "-c", f"{shlex.join(xz)} >>output", stdin=file)
    with open("output", "rb") as file:
        assert file.read() == expected * 4 * len(fixes)
