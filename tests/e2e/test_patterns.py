"""Why hot data is slow: each problem is found, goes when the advice is followed, and is not
claimed of healthy code."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from harness import Capture, compile_program, record, run, tool
from made_up import LOAD_L1, LOAD_RAM, LOADS, edit
from perf_data import SECOND, build_id, imported, pipe_form

KIB, MIB = 1 << 10, 1 << 20


def set_caches(capture, first=32 * KIB, second=512 * KIB, last=32 * MIB, tlb_entries=2048):
    """The workloads are sized for these, so that the tests hold on any machine."""
    edit(capture, "DELETE FROM cache_rows")
    edit(capture, "INSERT INTO cache_rows (recording_id, level, bytes, ways, sets) VALUES"
         " (1, 1, ?1, ?1 / 4096, 64), (1, 2, ?2, 8, ?2 / 512), (1, 3, ?3, 16, ?3 / 1024)",
         first, second, last)
    edit(capture, "UPDATE recordings SET tlb_entries = ?", tlb_entries)
    return capture


class Runs:
    """Builds each workload, and records each of its modes, once."""

    def __init__(self, folder):
        self.folder, self.captures = folder, {}

    def __call__(self, name, *words, build="gcc -O2 -g"):
        program = self.folder / "".join([name, *build.split()])
        if not program.exists():
            compiler, *flags = build.split()
            compile_program(program, f"patterns/{name}.c", compiler=compiler, flags=flags)
        key = "-".join([program.name, *words])
        if key not in self.captures:
            self.captures[key] = set_caches(record("--source", "timer", "-F", 4000, "--", program,
                                                   *words, output=self.folder / f"{key}.db"))
        return self.captures[key]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("patterns"))


def copy_of(capture):
    Path("copy.db").write_bytes(capture.path.read_bytes())
    return Capture("copy.db")


def kinds(capture):
    return [finding["kind"] for finding in capture.report()["findings"]]


def main_walk(capture):
    return capture.report("patterns")["rows"][0]


def needs_huge_pages():
    mode = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if not mode.exists() or "[never]" in mode.read_text():
        pytest.skip("transparent huge pages are off")


@pytest.mark.parametrize("mode, kind, label, words", [
    ("columns", "stride", "grid", ["stride of 12,000 bytes", "Swap the loops at slow.c:"]),
    ("blocks", "stride", "grid", ["in blocks of 32"]),
    ("pitch", "stride", "bands", ["in 1 of the L1 cache's 64 sets", "from 16,384 to 16,392"]),
    ("thin_scan", "struct of arrays", "orders", ["8 of every 192", "Take quantity, price out"]),
    ("chase", "pointer chase", "links", ["in the order in which they are visited"]),
    ("lookups", "random access", "table", ["16 laps later, with __builtin_prefetch",
                                           "may gain little"]),
    ("small_pages", "huge pages", "start", ["a pointer chase over", "4 KiB pages", "madvise("]),
    ("straddle", "split access", "readings", ["100% of the cost of the 8-byte accesses"]),
])
def test_a_problem_leads_and_goes_with_its_cure(runs, mode, kind, label, words):
    if kind == "huge pages":
        needs_huge_pages()
    slow, fixed = runs("slow", mode), runs("slow", mode, "fixed")
    finding = slow.report()["findings"][0]
    assert (finding["kind"], finding["label"]) == (kind, label)
    for word in words:
        assert word in finding["evidence"] + finding["advice"]
    assert kind not in kinds(fixed)
    assert fixed.done.stdout == slow.done.stdout != ""


@pytest.mark.parametrize("build", ["gcc -O0 -g", "clang -O2 -g", "gcc -O3 -s"])
def test_the_loops_of_other_builds_read_alike(runs, build):
    columns, chase = runs("slow", "columns", build=build), runs("slow", "chase", build=build)
    assert (main_walk(columns)["pattern"], main_walk(columns)["stride_bytes"]) == ("stride", 12000)
    assert (kinds(columns)[0], main_walk(chase)["pattern"]) == ("stride", "chase")


@pytest.mark.parametrize("mode, stride, words", [
    ("product", 4000, "Swap the loops at slow.c:"),
    ("unrolled", 4000, "Swap the loops at slow.c:"),
    ("transposition", 12000, "Swapping them would only move the stride"),
    ("rows_apart", 12016, "Swap the loops"),  # the stride has malloc's header in it
    ("short_rows_apart", 96, "Swap the loops at slow.c:"),
])
@pytest.mark.parametrize("build", ["gcc -O2 -g", "clang -O2 -g"])
def test_a_stride_that_only_the_run_shows(runs, mode, stride, words, build):
    finding = runs("slow", mode, build=build).report()["findings"][0]
    assert (finding["kind"], finding["tag"]) == ("stride", f"{stride:,} bytes")
    assert words in finding["advice"]


@pytest.mark.parametrize("build", ["gcc -O2 -g", "gcc -O3 -g", "clang -O2 -g"])
def test_a_blocked_loop_is_left_alone_however_it_is_unrolled(runs, build):
    assert kinds(runs("healthy", "blocked", build=build)) == []


def test_patterns_has_the_direction_the_fields_and_the_pages(runs):
    row = main_walk(runs("slow", "thin_scan"))
    assert (row["variable"], row["function"]) == ("orders", "order_value")
    assert (row["pattern"], row["direction"], row["stride_bytes"], row["used_bytes"]) == (
        "stride", "down", 192, 8)
    assert row["fields"] == ["quantity", "price"]
    assert row["page_size"] in (os.sysconf("SC_PAGESIZE"), 2 * MIB)
    assert main_walk(runs("slow", "chase", "fixed"))["direction"] == "up"


def test_a_working_set_is_far_more_than_the_sampled_pages(runs):
    capture = runs("slow", "small_pages")
    row = main_walk(capture)
    assert capture.value("SELECT count(DISTINCT page) FROM samples") * 4 * KIB < 16 * MIB
    assert row["working_set_low_bytes"] <= row["working_set_bytes"] <= row["working_set_high_bytes"]
    assert 64 * MIB < row["working_set_bytes"] <= 128 * MIB


@pytest.mark.parametrize("mode, pattern, is_bound", [
    ("scan", "sequential", True), ("stencil", "sequential", None), ("copy", "sequential", None),
    ("whole_structs", "sequential", None), ("sorted_gather", "sequential", None),
    ("scan_by_calls", "sequential", None),
    ("small_matrices", None, None), ("cached_thin_scan", "stride", False),
    ("cached_chase", "chase", False), ("cached_table", "random", False),
    ("sparse_table", "random", False), ("hash", None, False), ("arithmetic", None, False),
])
def test_healthy_programs_get_no_finding_and_are_told_why(runs, mode, pattern, is_bound):
    capture = runs("healthy", mode)
    report, text = capture.report(), capture.text()
    assert report["findings"] == [] and "No findings." not in text
    assert not pattern or report["rows"][0]["pattern"] == pattern
    if is_bound:
        assert report["capture"]["waiting_share"] > 0.3
        assert "goes in order through" in text and "rules out" in text
        assert "waiting for memory)" in text.splitlines()[1]
    elif is_bound is not None:
        assert report["capture"]["waiting_share"] < 0.1 and "not bound by memory" in text
    assert capture.count("level NOTNULL OR weight NOTNULL") == 0


def test_md5sum_is_not_bound_by_memory():
    with open("input", "wb") as file:
        file.truncate(150 * MIB)
    report = record("--source", "timer", "-F", 4000, "--", tool("md5sum"), "input").report()
    assert report["findings"] == [] and "not bound by memory" in report["capture"]["waiting"]


def test_the_thresholds_are_the_recorded_machine_s(runs):
    capture = copy_of(runs("slow", "chase"))
    assert kinds(capture)[0] == "pointer chase"
    assert kinds(set_caches(capture, second=128 * MIB, last=512 * MIB)) == []
    assert capture.report()["capture"]["waiting_share"] < 0.01
    assert kinds(set_caches(capture, tlb_entries=1 << 20)) == ["pointer chase"]
    assert kinds(set_caches(copy_of(runs("slow", "pitch")), first=256 * KIB)) == []


@pytest.mark.parametrize("mode, words", [("never", "as root, write madvise to"),
                                         ("always", "gave none unasked")])
def test_the_advice_on_huge_pages_suits_the_machine(runs, mode, words):
    capture = copy_of(runs("slow", "small_pages"))
    edit(capture, "UPDATE recordings SET huge_pages = ?", mode)
    assert words in capture.report()["findings"][0]["advice"]


def test_the_setting_that_is_advised_gives_huge_pages(runs):
    needs_huge_pages()
    if tuple(map(int, os.confstr("CS_GNU_LIBC_VERSION").split()[1].split("."))) < (2, 35):
        pytest.skip("glibc is older than 2.35")
    advice = runs("slow", "small_pages").report()["findings"][0]["advice"]
    name, value = next(it for it in advice.split() if "=" in it).strip(";.").split("=", 1)
    command = runs("slow", "lookups").value("SELECT command FROM captures").split()
    capture = set_caches(record("--source", "timer", "-F", 4000, "--", *command, env={name: value}))
    assert main_walk(capture)["page_size"] == 2 * MIB and kinds(capture) == ["random access"]


def test_a_locked_split_puts_all_its_time_at_stake(runs):
    """The rows are made up: a real split lock would disturb the machine's other users."""
    capture = copy_of(runs("slow", "straddle"))
    plain = capture.report()["findings"][0]
    edit(capture, "UPDATE accesses SET locked = 1")
    locked = capture.report()["findings"][0]
    assert (locked["kind"], locked["tag"]) == ("split access", "locked")
    assert locked["share"] == approx(2 * plain["share"], rel=0.05)


def as_hardware_import(capture, data_src, path=None):
    """The samples of a timer, as `perf mem record` would have written them."""
    program, build, bias = capture.rows(
        "SELECT path, build_id, ip - offset FROM instructions JOIN modules m ON m.id = module_id"
        " WHERE path LIKE '%/slow%' LIMIT 1")[0]
    rows = capture.rows("SELECT elapsed_ns, addr, ip FROM samples WHERE function = 'gather'"
                        " AND object_kind = 'heap'")
    lowest = min(addr for _, addr, _ in rows) & -4096
    records = [LOADS.comm(SECOND, "slow"), LOADS.mmap(SECOND, bias, MIB, path or program, prot=5),
               LOADS.mmap(SECOND, lowest, 65 * MIB, "//anon")]
    records += [LOADS.sample(SECOND + time, addr, ip, weight=300, data_src=data_src)
                for time, addr, ip in rows]
    return imported(pipe_form([LOADS], [build_id(program, build), *records]))


def test_an_import_has_patterns_if_it_has_its_binary_and_the_levels_decide(runs):
    timed = runs("slow", "lookups")
    missing = as_hardware_import(timed, LOAD_RAM)
    row = main_walk(missing)
    assert (row["pattern"], row["miss_share"], row["tlb_miss_share"]) == ("random", 1, 1)
    assert kinds(missing) == ["random access"]
    assert missing.report()["capture"]["waiting_share"] is None
    os.remove("test.db")
    assert kinds(as_hardware_import(timed, LOAD_L1)) == []
    os.remove("test.db")
    blind = as_hardware_import(timed, LOAD_RAM, path="/no/such/program")
    assert main_walk(blind)["pattern"] is None and main_walk(blind)["working_set_bytes"] > 32 * MIB
    assert "nothing is ruled out" in blind.text()


def test_page_faults_show_a_pattern_but_not_what_waits(runs):
    command = runs("slow", "columns").value("SELECT command FROM captures").split()
    capture = record("--source", "faults", "--", *command)
    assert (main_walk(capture)["pattern"], main_walk(capture)["waiting_share"]) == (
        "sequential", None)
    assert capture.report()["capture"]["waiting_share"] is None and kinds(capture) == []


def test_merged_captures_and_diff_keep_the_finding(runs):
    slow, fixed = runs("slow", "thin_scan"), runs("slow", "thin_scan", "fixed")
    run("merge", "-o", "both.db", slow.path, copy_of(runs("slow", "columns")).path)
    assert set(kinds(Capture("both.db"))) >= {"struct of arrays", "stride"}
    assert "went" in next(line for line in run("diff", slow.path, fixed.path).stdout.splitlines()
                          if "struct of arrays" in line)


def test_a_finding_that_only_crosses_a_threshold_has_stayed(runs):
    chase = runs("slow", "chase")
    roomy = set_caches(copy_of(chase), last=512 * MIB)
    assert "pointer chase" not in kinds(roomy)
    for pair in [chase.path, roomy.path], [roomy.path, chase.path]:
        findings = json.loads(run("diff", *pair, "--format", "json").stdout)["findings"]
        assert {(it["kind"], it["status"]) for it in findings} >= {("pointer chase", "stayed")}


def test_fortran_is_told_that_the_first_index_goes_fastest():
    source = Path(__file__).parents[1] / "workloads/patterns/rows.f90"
    outputs = []
    for flags, expected in [([], ["stride"]), (["-DSWAPPED"], [])]:
        subprocess.run([tool("gfortran"), "-cpp", "-O2", "-g", *flags, source, "-o", "rows"],
                       check=True)
        capture = set_caches(record("--source", "timer", "-F", 4000, "--", "./rows"))
        findings = [it for it in capture.report()["findings"] if it["kind"] == "stride"]
        assert [it["kind"] for it in findings] == expected
        assert all("first index of heights" in it["advice"] for it in findings)
        outputs.append(capture.done.stdout)
    assert outputs[0] == outputs[1]
