"""--call-graph, on programs without frame pointers."""

import collections
import os
import subprocess

import pytest

import stand_in
from harness import (Capture, attached, compile_program, record, run, started, tool,
                     unprivileged)
from perf_data import imported

DWARF = ["--call-graph", "dwarf"]
TIMER = ["--source", "timer", "-F", 4000]
LAPS = 30_000_000
INNER = ("work", "realigned", "outer")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("unwind") / "stacks", "code/stacks.c",
                           flags=["-O2", "-g", "-fomit-frame-pointer", "-fno-builtin"])


def stacks(capture):
    """The functions of each sample, the innermost first."""
    found = collections.defaultdict(tuple)
    for sample, function in capture.rows(
            "SELECT sample_id, function FROM stacks WHERE NOT coalesce(inlined, 0) "
            "ORDER BY sample_id, depth"):
        found[sample] += (function,)
    return list(found.values())


def in_work(capture):
    found = [stack for stack in stacks(capture) if stack[0] == "work"]
    assert len(found) >= 10
    return found


def assert_reaches_main(capture):
    assert {(stack[:4], stack[-1]) for stack in in_work(capture)} == {((*INNER, "main"), "_start")}


@pytest.mark.parametrize("source", [TIMER, ["--source", "faults"], ["--watch", "counter"]],
                         ids=["timer", "faults", "watch"])
def test_each_source(program, source):
    capture = record(*source, *DWARF, "--", program, "plain", LAPS)
    assert_reaches_main(capture)
    assert "stacks" not in capture.done.stderr


@pytest.mark.parametrize("source, pmu", [("pebs", "cpu"), ("ibs", "ibs_op")])
def test_hardware(program, source, pmu):
    files = stand_in.core() if source == "pebs" else {"type": "1", "format/event": "config:0-7"}
    event = "cpu/mem-loads/" if source == "pebs" else f"ibs_op/{stand_in.MINOR_FAULTS}/"
    rate = ["-c", 1] if source == "pebs" else ["-F", 50000]
    capture = record("--source", source, "-e", event, *rate, "--no-first-touch", *DWARF, "--",
                     program, "plain", LAPS // 20, env=stand_in.sysfs(**{pmu: files}))
    assert_reaches_main(capture)


def test_attached_to_a_thread(program):
    with started(program, "thread", LAPS, "wait") as process:
        process.stdout.readline()
        with attached(process.pid, *TIMER, *DWARF) as recorder:
            process.communicate("\n")
            assert recorder.wait() == 0
    # Beyond `outer` lie libc's start_thread and clone.
    assert {(stack[:3], len(stack)) for stack in in_work(Capture("test.db"))} == {(INNER, 5)}


def test_through_a_signal_handler(program):
    for stack in in_work(record(*TIMER, *DWARF, "--", program, "signal", LAPS)):
        assert stack[:4] == (*INNER, "handler")
        assert stack[stack.index("interrupted") + 1] == "main" and stack[-1] == "_start"


def test_prologues_stubs_and_the_vdso(program):
    capture = record(*TIMER, *DWARF, "--", program, "calls", LAPS // 4)
    inside = [stack for stack in stacks(capture) if "call_often" in stack]
    assert len(inside) > 0.95 * capture.count()
    assert capture.count("module = '[vdso]'") and any(stack[0] == "leaf" for stack in inside)
    # Also where a sample is blamed on the call before it, no function is missing or doubled.
    for stack in inside:
        own = tuple(name for name in stack if name in ("leaf", "brief", "call_often", "main"))
        assert own == ("leaf", "brief", "call_often", "main")[-len(own):]
        assert stack[0] == "call_often" or "brief" in own


def test_a_deep_stack_needs_the_larger_copy_that_the_note_names(program):
    capture = record(*TIMER, *DWARF, "--", program, "deep", LAPS)
    assert "deeper than the 32768 bytes" in capture.text()
    assert "--call-graph dwarf,65528" in capture.done.stderr
    assert all(set(stack[1:]) == {"descend"} for stack in in_work(capture))
    capture = record(*TIMER, "--call-graph", "dwarf,65528", "--", program, "deep", LAPS)
    assert {(stack.count("descend"), stack[-1]) for stack in in_work(capture)} == {(46, "_start")}


def test_broken_frame_pointers_suggest_dwarf(program):
    assert "--call-graph dwarf" in record(*TIMER, "-g", program, "calls", LAPS // 4).done.stderr
    kept = compile_program("kept", "code/stacks.c", flags=["-O0", "-g"])
    assert "--call-graph" not in record(*TIMER, "-g", kept, "plain", LAPS).done.stderr


@pytest.mark.parametrize("options, unwinds", [
    ("-g", False), ("--call-graph", False), ("--call-graph --", False),
    ("--call-graph --no-heap", False), ("--call-graph fp", False), ("-gc1", False),
    ("--call-graph=dwarf -g", True), ("-g --call-graph dwarf,4001", True)])
def test_spellings(program, options, unwinds):
    capture = record("--source", "faults", "--no-heap", *options.split(), program, "plain", 0)
    assert capture.value("SELECT count(*) FROM stacks WHERE depth > 0")
    assert all(stack[:3] == INNER for stack in in_work(capture)) == unwinds


@pytest.mark.parametrize("value", ["lbr", "dwarf,", "dwarf,0", "dwarf,65529", "fp,8"])
def test_bad_values(value):
    assert "takes fp, dwarf" in run("record", "--call-graph", value, "true", status=125).stderr


def test_a_stripped_program_without_privileges(folder):
    (folder / "input").write_bytes(os.urandom(1 << 19))
    capture = record("--source", "timer", *DWARF, "--", tool("xz"), "-cT2", "input",
                     **unprivileged())
    outermost = capture.rows("SELECT module, max(depth) FROM stacks GROUP BY sample_id")
    assert capture.value("SELECT lost FROM captures") == 0 and "stacks" not in capture.done.stderr
    assert sum(depth > 2 and ("libc.so" in module or module.endswith("xz"))
               for module, depth in outermost) > 0.95 * len(outermost)


def test_imported(program, folder):
    home = {"HOME": str(folder)}
    done = subprocess.run([tool("perf"), "record", "-q", "-N", "--no-bpf-event", "--buildid-mmap",
                           "-o", "perf.data", "-e", "cpu-clock:u", "-F", "2000", *DWARF, "--",
                           compile_program("own", "code/stacks.c"), "plain", str(LAPS)],
                          capture_output=True, text=True, env={**os.environ, **home})
    if done.returncode:
        pytest.skip(f"perf record fails here: {done.stderr[:200]}")
    assert_reaches_main(imported("perf.data", env=home))
    os.replace(compile_program("other", "code/stacks.c", flags=["-O1"]), "own")
    capture = imported("perf.data", env=home)
    assert "whose build was not found" in capture.done.stderr
    assert capture.value("SELECT count(*) FROM stacks WHERE depth > 0") < capture.count()
