"""The finding `page faults`, and that its advice removes the faults."""

import re

import pytest

from harness import compile_program, record


@pytest.fixture(scope="module")
def buffers(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("refaults") / "buffers", "refaults/buffers.c")


def found(capture):
    return [it for it in capture.report()["findings"] if it["kind"] == "page faults"]


def faults(capture):
    return capture.value("SELECT page_faults FROM captures")


def blamed(finding):
    return set(re.findall(r"(\w+) \(\w+\.\w+:\d+\)", finding["evidence"]))


@pytest.mark.parametrize("way, source, sites", [
    ("large", "timer", {"scratch"}), ("worker", "timer", {"scratch"}),
    ("trimmed", "timer", {"first", "second", "third"}), ("large", "faults", {"scratch"})])
def test_refaulted_blocks_are_blamed_and_the_setting_keeps_them(buffers, way, source, sites):
    before = record("--source", source, "--", buffers, way)
    [finding] = found(before)
    assert blamed(finding) == sites and finding["share"] > 0.2
    assert "Kernel: cannot tell" not in before.text()
    setting = re.search(r"GLIBC_TUNABLES=(\S+)", finding["advice"])[1]
    after = record("--source", source, "--", buffers, way, output="after.db",
                   env={"GLIBC_TUNABLES": setting})
    assert not found(after) and faults(after) < faults(before) / 3


@pytest.mark.parametrize("way", ["mapped", "read"])
def test_a_mapping_gets_no_setting_of_malloc(buffers, way):
    [finding] = found(record("--", buffers, way))
    assert blamed(finding) == {"window"}
    assert "map it once" in finding["advice"] and "GLIBC" not in finding["advice"]


@pytest.mark.parametrize("way", ["once", "calls"])
def test_other_kernel_time_is_not_blamed_on_recycled_blocks(buffers, way):
    capture = record("--source", "timer", "-F", 5000, "--", buffers, way)
    assert not found(capture) and "Page faults: " not in capture.text()
    assert "Kernel: cannot tell" in capture.text()


def test_without_sites_the_faults_are_a_doubt(buffers):
    capture = record("--no-heap", "--source", "timer", "-F", 5000, "--", buffers, "trimmed")
    assert not found(capture) and "Page faults: cannot tell which memory" in capture.text()


@pytest.mark.parametrize("compiler, source, flags, keep, words", [
    ("g++", "vector.cpp", ["-O2", "-g"], "-DKEEP", "assign()"),
    ("rustc", "vector.rs", ["-O", "-g"], "--cfg=keep", "&mut"),
    ("gfortran", "vector.F90", ["-O2", "-g"], "-DKEEP", "allocatable, save")])
def test_the_advice_works_in_each_language(compiler, source, flags, keep, words):
    before, after = (
        record("--", compile_program(name, f"refaults/{source}", compiler=compiler,
                                     flags=flags + more), output=f"{name}.db")
        for name, more in [("anew", []), ("kept", [keep])])
    [finding] = found(before)
    assert words in finding["advice"] and "8 times" in finding["evidence"]
    assert not found(after) and after.done.stdout == before.done.stdout


def test_shares_of_the_samples_are_told_from_that_of_all_time():
    program = compile_program("vector", "refaults/vector.cpp", compiler="g++", flags=["-O2", "-g"])
    capture = record("--source", "timer", "-F", 10000, "--", program)
    faulting, *others = capture.report()["findings"]
    notes = re.findall(r"That of `(.*)` is of the samples, and is <?(\d+)%", capture.text())
    assert faulting["kind"] == "page faults"
    assert [kind for kind, _ in notes] == [it["kind"] for it in others[:1]]
    assert all(int(percent) < 90 * others[0]["share"] for _, percent in notes)
