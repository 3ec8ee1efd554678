"""Where objects' bytes lie, who placed them, and automatic balancing: here and in the guest."""

import collections
import contextlib
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

import guest
from browser import launched
from guest import RECORD
from harness import LOADSTONE, Capture, attached, record, run, started, wait_until, workload

MIB = 1 << 20
RESIDENTS, BALANCED = workload("residents"), workload("balanced")
SUBJECTS = workload("fix_subjects")
KINDS = ["global", "bound", "interleaved", "huge", "huge_interleaved", "sparse"]
# A heap object goes by the function that called the allocator.
NAME = """coalesce((SELECT function FROM allocation_stacks a
                    WHERE a.object_id = o.object_id AND depth = 0), object)"""
SETUP = """
    /bb/mount -t debugfs none /sys/kernel/debug && cd /sys/kernel/debug/sched/numa_balancing &&
        for pause in scan_delay_ms scan_period_min_ms scan_period_max_ms; do echo 100 >$pause; done
"""
FILL_NODE_2 = "echo 999 >/sys/devices/system/node/node2/hugepages/hugepages-2048kB/nr_hugepages"
ATTACH = f"""
    mkfifo input output said
    {BALANCED} attached <input >output & exec 3>input 4<output
    read -r <&4
    {RECORD} -p $! 2>said 3>&- & exec 5<said
    while read -r line <&5 && [[ $line != *'recording process'* ]]; do :; done
    echo >&3 && read -r <&4 && kill -TERM $! && wait $! && rm input output said
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    folder.chmod(0o755)
    return guest.boot(folder, {
        "setup": guest.Job(SETUP),
        "kinds": guest.Job(f"{RECORD} -- {RESIDENTS} kinds", root=False),
        "family": guest.Job(f"{RECORD} -F 4000 -- {RESIDENTS} family", root=False),
        "mixed": guest.Job(f"{RECORD} -F 4000 -- {SUBJECTS} chase 128 1", root=False),
        "fill": guest.Job(FILL_NODE_2),
        "balanced": guest.Job(f"{RECORD} --no-heap -- {BALANCED}", balancing=True),
        "attached": guest.Job(ATTACH, root=False, balancing=True),
    })


def kernels_counts(lines):
    """By name, the bytes on each node and under "huge", as the workload printed them."""
    counts = collections.defaultdict(dict)
    for name, node, size in map(str.split, lines):
        counts[name][node if node == "huge" else int(node)] = int(size)
    return counts


def placement(capture, name=NAME):
    """The same from the capture."""
    found = collections.defaultdict(lambda: {"huge": 0})
    for key, node, size, huge in capture.rows(f"""
            SELECT {name}, node, bytes, huge_bytes
            FROM placement JOIN objects o USING (object_id)"""):
        found[key][node] = size
        found[key]["huge"] += huge
    return found


def near(counts):
    return pytest.approx(counts, rel=0.05)


def by_object(rows):
    return {row["object"]: row for row in rows}


def lines_until_wait(process):
    return list(iter(process.stdout.readline, "wait\n"))


@pytest.mark.parametrize("name", KINDS)
def test_placement_agrees_with_numa_maps(results, name):
    done = results["kinds"]
    assert placement(done.capture())[name] == near(kernels_counts(done.stdout.splitlines())[name])


def test_the_report_has_nodes_policies_and_affinity(results):
    capture = results["kinds"].capture()
    report = capture.report("numa")
    row = by_object(report["placement"])["global"]
    assert (row["nodes"], row["bytes"], row["policy"]) == ({"2": 6 * MIB}, 6 * MIB, "bind:2")
    assert {"bind:1", "interleave:0-1", "interleave:0-2"} < {
        row["policy"] for row in report["placement"]}
    assert [(row["cpus"], row["memory_policy"], row["memory_nodes"])
            for row in report["policies"]] == [("0", "default", "0-2")]
    assert not any(node["was_full"] for node in report["nodes"])
    assert [row["enabled"] for row in report["balancing"]] == [False]
    assert [row["object"] for row in capture.report("numa", "--object", "global")["placement"]] == [
        "global"]
    assert "0: 18 MiB, 1: 18 MiB" in capture.text("numa")


def test_samples_in_huge_pages_find_their_first_touch(results):
    capture = results["kinds"].capture()
    huge = f"object_id = (SELECT object_id FROM objects o WHERE {NAME} = 'huge')"
    assert capture.rows(f"SELECT count(*), sum(page_size) FROM first_touches WHERE {huge}") == [
        (16, 32 * MIB)]
    scanned = f"{huge} AND function = 'scan' AND addr_quality != 'nearby'"
    assert capture.count(scanned) > 20
    assert capture.count(scanned) == capture.value(f"""
        SELECT count(*) FROM (SELECT * FROM samples WHERE {scanned}) s
        JOIN first_touches t ON t.sample_id = s.first_touch_id
        WHERE t.function = 'fill' AND t.addr >> 21 = s.addr >> 21""")


def test_huge_pages_beside_small_ones_can_be_joined_by_their_size(results):
    capture = results["mixed"].capture()
    inside = "variable = 'cycle' AND addr_quality != 'nearby'"
    assert capture.count(inside) > 20
    assert capture.share("""EXISTS (SELECT 1 FROM first_touches t
        WHERE t.addr & -samples.page_size = samples.addr & -samples.page_size)""", inside) > 0.7


def test_a_family_counts_each_page_once(results):
    found = placement(results["family"].capture())
    assert found["shared"] == found["inherited"] == {0: 4 * MIB, "huge": 0}
    assert found["rewritten"] == {0: 4 * MIB, 1: 2 * MIB, "huge": 0}


def test_children_are_credited_only_with_the_pages_that_they_copied(results):
    capture = results["family"].capture()
    (parent, writer), = capture.rows("SELECT min(pid), max(pid) FROM threads")
    ours = f"objects o USING (object_id) WHERE {NAME} IN ('shared', 'inherited', 'rewritten')"
    ours, name = (text.replace(", object)", ", o.object)") for text in (ours, NAME))
    assert capture.rows(f"""SELECT {name}, pid = {parent}, count(*) FROM first_touches JOIN {ours}
                            GROUP BY 1, 2""") == [
        ("inherited", 1, 1024), ("rewritten", 0, 512), ("rewritten", 1, 1024), ("shared", 1, 1024)]
    touchers = capture.rows(f"""
        SELECT {name} = 'rewritten' AND object_offset < {2 * MIB} AND pid = {writer}, pid,
               (SELECT pid FROM first_touches t WHERE t.sample_id = first_touch_id)
        FROM samples s JOIN {ours} AND s.function = 'scan' AND addr_quality != 'nearby'""")
    assert len(touchers) > 50
    assert all(toucher == (pid if copied else parent) for copied, pid, toucher in touchers)


def test_a_full_node_is_named(results):
    capture = results["balanced"].capture()
    assert capture.rows("SELECT node FROM nodes WHERE was_full") == [(2,)]
    assert "Node 2 was full" in capture.text("numa")


def test_hint_faults_are_told_from_first_touches(results):
    capture = results["balanced"].capture()
    ours = "object IN ('settler', 'bouncer')"
    assert capture.rows(f"""SELECT function, mem_node, count(*) FROM first_touches WHERE {ours}
                            GROUP BY 1, 2""") == [("fill", 0, 1024)]
    assert capture.rows(f"""SELECT object, sum(moved), sum(moved_back) FROM hint_faults
                            WHERE {ours} GROUP BY 1""") == [
        ("bouncer", 1024, 512), ("settler", 512, 0)]
    balancing, = capture.report("numa")["balancing"]
    assert 1536 <= balancing["moved_pages"] <= balancing["machine_moved_pages"]
    assert "Automatic NUMA balancing is on. It moved at least 1," in capture.text("numa")


def test_pages_that_go_back_and_forth_are_named(results):
    report = results["balanced"].capture().report("numa")
    rows = by_object(report["rows"])
    assert rows["bouncer"]["diagnosis"] == "moves back and forth"
    assert rows["settler"]["diagnosis"] in ("moved by balancing", "used from another node")
    pages = [page for page in report["bouncing_pages"] if page["object"] in ("settler", "bouncer")]
    assert [(page["object"], page["object_offset"], page["moves"], sorted(page["nodes"]))
            for page in pages] == [("bouncer", 4096 * i, 2, [0, 1]) for i in range(512)]


def test_a_migration_after_an_attach_is_no_first_touch(results):
    capture = results["attached"].capture()
    row = by_object(capture.report("numa")["rows"])["settler"]
    assert row["first_touch_function"] is None
    assert row["diagnosis"] in ("moved by balancing", "used from another node")
    assert "Automatic balancing moved 512 pages of it" in row["evidence"]
    # Nobody has used `bouncer` since balancing took its pages away, which hides them from us.
    found = placement(capture)
    assert found["settler"] == {1: 2 * MIB, "huge": 0}
    assert found["bouncer"] == {0: 2 * MIB, "huge": 0}


def test_the_page_shows_it(results):
    run("html", "-i", results["balanced"].capture().path, "-o", "page.html")
    with launched() as browser:
        browser.open(Path("page.html"))
        browser.each("tr.choice:first-child", "it.click()")
        assert browser.problems() == []
        section, = browser.each("#numa")
        texts = ["1: 2.0 MiB", "CPU affinity", "back and forth", "balancing is on", "2 was full"]
        assert [text for text in texts if text not in section] == []
        assert "resident" in browser.each(".object")[0]


def test_merged_captures_keep_their_own_placement_and_touchers(results):
    capture = results["kinds"].capture()
    run("merge", "-o", "all.db", results["family"].capture().path, capture.path, capture.path)
    merged = Capture("all.db")
    for question in ["SELECT object, node, bytes FROM placement JOIN objects USING (object_id)",
                     """SELECT s.addr, t.addr FROM (SELECT sample_id, addr FROM first_touches) t
                        JOIN samples s ON first_touch_id = t.sample_id"""]:
        own = sorted(capture.rows(question))
        assert own and own == sorted(merged.rows(f"{question} WHERE capture_id = 3"))


def flat(counts):
    """This machine may have several nodes too."""
    return {"bytes": sum(counts.values()) - counts["huge"], "huge": counts["huge"]}


@pytest.mark.parametrize("refused", [False, True])
def test_every_kind_of_object_on_this_machine(refused):
    prefix = [workload("in_container"), LOADSTONE] if refused else [LOADSTONE]
    done = run(*prefix[1:], "record", "--", RESIDENTS, "kinds", program=prefix[0],
               env={"WITH_PERFMON": "1"})
    capture = Capture("loadstone.db")
    found, counts = placement(capture), kernels_counts(done.stdout.splitlines())
    for name in KINDS:
        assert None not in found[name] and flat(found[name]) == near(flat(counts[name])), name
    assert flat(found["half_used"])["bytes"] == 4 * MIB
    assert capture.value(f"""SELECT sum(bytes) FROM placement JOIN objects o USING (object_id)
                             WHERE {NAME} = 'small_blocks'""") == near(40000 * 200)
    assert not [name for name in found if name.startswith("/SYSV")]  # the heap tracker's own


def test_an_idle_process_that_is_attached_to():
    with started(RESIDENTS, "kinds", "wait") as process:
        counts = kernels_counts(lines_until_wait(process))
        with attached(process.pid) as recorder:
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait() == 0
    capture = Capture("test.db")
    found = [flat(nodes) for nodes in placement(capture, "object_id").values()]
    assert all(near(flat(counts[name])) in found for name in KINDS)
    assert "Where the large objects lie" in capture.text("numa")


def has_been_measured(path, size):
    with contextlib.suppress(sqlite3.Error):
        return Capture(path).value("SELECT total(bytes) FROM resident_rows") >= size


def test_an_object_outlasts_its_free_and_its_process():
    with started(LOADSTONE, "record", "--", RESIDENTS, "freed", stderr=subprocess.PIPE) as recorder:
        lines_until_wait(recorder)
        wait_until(lambda: has_been_measured("loadstone.db", 40 * MIB))
        recorder.stdin.close()
        assert recorder.wait() == 0
    assert flat(placement(Capture("loadstone.db"))["freed"]) == near({"bytes": 40 * MIB, "huge": 0})


def test_pages_all_over_a_terabyte_that_two_processes_use():
    capture = record("--no-heap", "--", RESIDENTS, "scatter")
    assert flat(placement(capture)["[anon]"]) == near({"bytes": 64 * MIB, "huge": 0})
    assert capture.value("SELECT min(estimated) FROM placement") == 1
