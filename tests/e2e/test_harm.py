"""The heap tracker stands down before it can harm a program, and leaves no stale name behind."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import LOADSTONE, Capture, compile_program, record, started, tool, workload
from heap_checks import faults, notes, same_as_bare, touches

RESTRICTED = workload("heap_restrictions")
UNSEEN = workload("heap_unseen")
SITES = workload("heap_sites")
TRACKER = "[loadstone's heap tracker]"
HINT = "--no-heap would tell"
CAUSES = {
    "filter": "seccomp", "filter_threads": "seccomp", "strict": "seccomp", "no_tsc": "TSC",
    "low_limit": "ulimit -v", "low_limit_threads": "ulimit -v", "full_limit": "ulimit -v",
    "low_data_limit": "ulimit -d", "lock_all": "mlockall", "clone": "CLONE_VM",
    "clone_tls": "CLONE_SETTLS", "raw_clone": "CLONE_VM", "raw_clone3": "CLONE_VM",
    "by_handle": "TSC",
}


def the_note(capture):
    found, = [line for line in notes(capture).splitlines() if "heap" in line]
    return found


@pytest.mark.parametrize("scenario", CAUSES)
def test_program_restricts_itself(scenario):
    capture = same_as_bare(RESTRICTED, scenario)
    if capture.done.returncode == 77:
        pytest.skip("this restriction is not available here")
    assert capture.done.returncode == 0
    assert CAUSES[scenario] in the_note(capture)
    after = {} if scenario == "strict" else {"[heap]": 1}
    assert touches(capture) == {"early_site": 1, **after}


@pytest.mark.parametrize("installation", ["seen", "hidden"])
def test_inherited_filter(installation):
    capture = same_as_bare(RESTRICTED, installation, "echo", "ok")
    assert capture.done.stdout == "ok\n"
    assert "echo," in the_note(capture) and "seccomp" in the_note(capture)


def test_filter_that_the_recorder_runs_under_stops_nothing():
    wrapper = compile_program("wrapper", "heap/allow_all.c")
    subprocess.run([wrapper, LOADSTONE, "record", "--source", "faults", "-o", "inner.db", "--",
                    "sh", "-c", f"{SITES} wrappers; {wrapper} true"], check=True)
    capture = Capture("inner.db")
    assert touches(capture) == {"first_caller": 3, "second_caller": 3, "third_caller": 3}
    assert "heap_sites" not in the_note(capture) and "seccomp" in the_note(capture)


@pytest.mark.parametrize("limit", ["-v 12000", "-d 1000"])
def test_limit_in_a_shell(limit):
    script = f"ulimit {limit}; x=$(seq 10000); echo ${{#x}}"
    capture = same_as_bare(tool("bash"), "-c", script, env={"LC_ALL": "C"})
    assert capture.done.stdout == "48893\n"
    assert f"ulimit {limit[:2]}" in the_note(capture)


def test_scripts_that_expand_the_preload_again():
    Path("Makefile").write_text(f"export LD_PRELOAD += libm.so.6\nall:\n\t@{SITES} wrappers\n")
    for command in [tool("make"), "-s"], [
            "sh", "-c", f'eval "LD_PRELOAD=$LD_PRELOAD {SITES} wrappers"']:
        assert touches(same_as_bare(*command)) == {
            "first_caller": 3, "second_caller": 3, "third_caller": 3}


@pytest.mark.parametrize("scenario, expected", [
    ("file", {"dead_mapping": 2, "data": 1}),
    ("memory", {"dead_site": 1, "[anon]": 1}),
    ("syscall", {"dead_mapping": 1, "[anon]": 1}),
    ("block", {"dead_site": 1, "[heap]": 1}),
    ("alive", {"live_site": 1, "named": 1})])
def test_memory_released_unseen_loses_its_name(scenario, expected):
    touched = touches(same_as_bare(UNSEEN, scenario))
    assert {os.path.basename(name): count for name, count in touched.items()} == expected


def test_deeply_bound_library_is_tracked_and_found_by_its_callers_path():
    os.mkdir("plugins")
    compile_program("plugins/deep.so", "heap/deep_plugin.c", flags=["-g", "-shared", "-fPIC"])
    host = compile_program("host", "heap_unseen.c", flags=[
        "-O2", "-g", "-ldl", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins"])
    capture = same_as_bare(host, "deep")
    assert capture.done.returncode == 0
    assert touches(capture) == {"dead_site": 1, "exchange": 1}


def test_odd_characters_in_names():
    program = compile_program("odd", "heap/odd_names.c")
    capture = same_as_bare(program)
    assert set(touches(capture)) == {"table?", "??", "two?lines", "?é", "x" * 254 + "?"}
    assert capture.rows("SELECT type_name FROM origins WHERE kind = 'range' ORDER BY id") == [
        ("row",), ("a?b",), (None,), ("?",), ("y" * 255,)]


def test_all_that_the_tracker_touches_is_one_object():
    capture = record("--source", "timer", "-F", 4000, "--", workload("heap_churn"), 2_000_000)
    own = "module LIKE '%/libloadstone-heap.so' AND addr NOT NULL"
    assert capture.count(own) > 20
    assert capture.rows(f"SELECT DISTINCT object, type FROM samples WHERE {own}") == [
        (TRACKER, None)]
    assert capture.value("SELECT count(*) FROM objects WHERE module LIKE '%loadstone-heap%'") == 0


@pytest.mark.parametrize("script, flags, status, hints", [
    ("kill -SEGV $$", [], 139, True), ("sh -c 'kill -SYS $$'; exit $?", [], 159, True),
    ("kill -SEGV $$", ["--no-heap"], 139, False), ("kill -TERM $$", [], 143, False),
    ("exit 3", [], 3, False)])
def test_death_by_a_signal_points_to_no_heap(script, flags, status, hints):
    capture = faults("sh", "-c", f"ulimit -c 0; {script}", flags=flags, status=status)
    assert (HINT in capture.done.stderr) == hints


def test_no_such_hint_when_the_user_stopped_it():
    script = "trap 'kill -KILL $$' TERM; echo ready; read line"
    with started(LOADSTONE, "record", "--source", "faults", "--", "sh", "-c", script,
                 stderr=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait(60) == 137
        assert HINT not in recorder.stderr.read()
