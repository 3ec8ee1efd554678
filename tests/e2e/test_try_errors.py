"""`loadstone try` gives an error, and no result, unless it has measured the fix."""

import ctypes
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fix_checks import huge_page_mode
from harness import LOADSTONE, compile_program, record, run, started, workload
from made_up import edit

SUBJECTS = workload("fix_subjects")
FAULTS = ("--source", "faults")
ALIGN = ("--fix", "align", "--object", "array")
HUGE = ("--fix", "huge-pages", "--object", "array")
COUNTED = ("sh", "-c", f"echo >>runs; {SUBJECTS} pages 1")
PR_SET_THP_DISABLE = 41

needs_huge_pages = pytest.mark.skipif(huge_page_mode() == "never", reason="huge pages are off")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return record(*FAULTS, "--", SUBJECTS, "pages", output=tmp_path_factory.mktemp("try") / "db")


def refusal(capture, *arguments, status=125, **options):
    done = run("try", "-i", capture.path, *arguments, status=status, **options)
    assert done.stdout == ""
    return done.stderr


def runs():
    return Path("runs").read_text().count("\n") if os.path.exists("runs") else 0


@pytest.mark.parametrize("arguments, words", [
    (["--fix", "hugpages"], "did you mean 'huge-pages'"),
    (["--fix", "bind"], "as in bind=1"),
    (["--fix", "bind=0,1"], "one node"),
    (["--fix", "interleave=1"], "two nodes or more"),
    (["--fix", "align=128"], "takes no value"),
    (["--runs", "0"], "from 1 to 1000"),
    (["--fix", "align", "--object", "absent"], "no object 'absent'"),
    (["--fix", "align", "--object", "twin"], "matches 3 objects"),
    (["--fix", "align", "--object", "table"], "a global cannot be moved"),
    (["--fix", "keep-freed", "--object", "table"], "never freed"),
    (["--fix", "align", "--object", "window"], "starts on a page already"),
    (["--fix", "huge-pages", "--object", "libc.so.6 (data)"], "less than one huge page"),
    (["--fix", "huge-pages", "--object", "[stack"], "neither a heap site nor a global"),
    ([], "no finding of the capture has a fix"),
    (["--object", "array"], "no finding about that object")])
def test_what_cannot_work_is_refused_before_any_run(pages, arguments, words):
    assert words in refusal(pages, *arguments, "--", *COUNTED)
    assert runs() == 0


def test_the_command_never_comes_from_the_capture():
    compile_program("buffers", "refaults/buffers.c")
    capture = record("--source", "timer", "--", "./buffers", "large")
    edit(capture, "UPDATE recordings SET command = 'sh -c \"echo >>runs\"; true'")
    assert "give the command" in refusal(capture, "--fix", "keep-freed") and runs() == 0
    assert "loadstone try --fix keep-freed -- COMMAND" in [
        it["try"] for it in capture.report()["findings"]]


def test_a_capture_without_sites():
    capture = record(*FAULTS, "--no-heap", "--", SUBJECTS, "chase", 16, 1)
    assert "with heap tracking" in refusal(capture, "--fix", "align", "--", *COUNTED)


def test_one_node(pages):
    if len(pages.rows("SELECT * FROM nodes")) > 1:
        pytest.skip("this machine has several nodes")
    said = refusal(pages, "--fix", "bind=0", "--fix", "interleave", "--", *COUNTED)
    assert said.count("one node") + said.count("CAP_SYS_NICE") == 2 and runs() == 0


@needs_huge_pages
def test_huge_pages_switched_off(pages):
    folder = Path("sys/kernel/mm/transparent_hugepage")
    folder.mkdir(parents=True)
    (folder / "enabled").write_text("always madvise [never]\n")
    assert "write madvise to" in refusal(pages, *HUGE, "--", *COUNTED,
                                         env={"LOADSTONE_SYSFS": "sys"})
    assert "PR_SET_THP_DISABLE" in refusal(
        pages, *HUGE, "--", *COUNTED,
        preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
    assert runs() == 0


@needs_huge_pages
def test_the_kernel_gives_no_huge_page(pages):
    script = (f"import ctypes, os, sys; ctypes.CDLL(None).prctl({PR_SET_THP_DISABLE}, 1, 0, 0, 0); "
              "os.execvp('sh', sys.argv[1:])")
    said = refusal(pages, *HUGE, "--", sys.executable, "-c", script, *COUNTED)
    assert "the kernel gave it no huge page" in said and runs() == 2


def test_a_fix_that_reaches_nothing_leaves_the_others_their_rows(pages):
    done = run("try", "-i", pages.path, "--fix", "keep-freed", *ALIGN, "--runs", 3,
               "--format", "json", "--", *COUNTED, status=125)
    assert "up to 16 times" in done.stderr and runs() == 2 + 8
    assert "cannot try keep-freed on array: nothing was reached" in done.stderr
    [row] = json.loads(done.stdout)["rows"]
    assert (row["fix"], row["pairs"]) == ("align", 3)
    assert row["speedup_low"] < row["speedup"] < row["speedup_high"]


def test_the_site_is_not_used(pages):
    assert "did not allocate it" in refusal(pages, *ALIGN, "--", SUBJECTS, "counters", 1)


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_another_build(flags):
    def build(level):
        return compile_program("program", "fix_subjects.c", flags=[level, "-g", "-lnuma", *flags])

    capture = record(*FAULTS, "--", build("-O2"), "pages")
    build("-O1")
    said = refusal(capture, *ALIGN, "--", "./program", "pages")
    assert "another build" in said and "will run" not in said
    assert "another build" in refusal(capture, *ALIGN, "--", "sh", "-c", "./program pages")


def test_a_cleared_environment_is_among_the_causes_given(pages):
    assert "clear its environment" in refusal(pages, *ALIGN, "--", "env", "-i", SUBJECTS, "pages")


def test_a_static_program(pages):
    program = compile_program("static", "refaults/buffers.c",
                              flags=["-O2", "-static"])
    assert "dynamically linked" in refusal(pages, *ALIGN, "--", program, "once")


def test_a_failing_run_ends_all_trials(pages):
    fixes = (*ALIGN, "--fix", "keep-freed", "--")
    said = refusal(pages, *fixes, "sh", "-c", "echo >>runs; echo no such input >&2; exit 3")
    assert "status 3 instead of 0 in a run without the fix" in said and runs() == 1
    assert "it said: no such input" in said and "--status 3" in said
    script = f"{COUNTED[2]}; [ $(wc -l <runs) -lt 6 ] || kill -SEGV $$"
    assert "died of signal 11" in refusal(pages, *fixes, "sh", "-c", script) and runs() == 6
    assert "command not found" in refusal(pages, *fixes, "absent", status=127)


def test_another_status_must_stay_the_same(pages):
    options = (*ALIGN, "--status", 1, "--runs", 1, "--", "sh", "-c")
    run("try", "-i", pages.path, *options, f"{COUNTED[2]}; exit 1")
    said = refusal(pages, *options, f"{COUNTED[2]}; [ $(wc -l <runs) -gt 5 ]")
    assert "status 0 instead of 1 in a run with the fix" in said


def test_a_signal_ends_the_run_and_keeps_the_pairs(pages):
    script = f"{COUNTED[2]}; [ $(wc -l <runs) -lt 7 ] || {{ echo stuck; exec sleep 200; }}"
    with started(LOADSTONE, "try", "-i", pages.path, *ALIGN, "--show-output", "--format", "json",
                 "--", "sh", "-c", script, stderr=subprocess.PIPE) as process:
        assert "stuck\n" in process.stderr
        process.send_signal(signal.SIGTERM)
        stdout, _ = process.communicate(timeout=100)
    assert process.returncode == 128 + signal.SIGTERM and runs() == 7
    assert json.loads(stdout)["rows"][0]["pairs"] == 2
