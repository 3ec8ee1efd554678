"""K accesses to a watched variable give K samples."""

import pytest
from harness import Capture, attached, compile_program, record, run, started, workload
from names_checks import assert_facts_match_samples

K = 200


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-no-pie",), ("-static",)])
def test_writes_in_a_launched_program(flags):
    program = compile_program("watched", "watched.c", flags=("-O2", "-g", *flags))
    capture = record("--watch", "counter", "--", program, K)
    assert capture.rows("SELECT source, object, object_offset, op, function, count(*) "
                        "FROM samples GROUP BY 1, 2, 3, 4, 5") == [
        ("watch", "counter", 0, "store", "work", K)]
    assert capture.value("SELECT count(DISTINCT tid) FROM samples") == 2


@pytest.mark.parametrize("spec, expected", [
    ("counter:rw", [(0, "load", K), (0, "store", K)]),
    ("tally", [(0, "store", K), (8, "store", K)]),
    ("pair", [(0, "store", K)]),
    ("tally+8:w", [(8, "store", K)]),
    ("tally+0x8/32", [(8, "store", K), (32, "store", K)])])
def test_offsets_sizes_and_reads(spec, expected):
    capture = record("--source", "watch", "--watch", spec, "--", workload("watched"), K)
    assert capture.rows("SELECT object_offset, op, count(*) FROM samples GROUP BY 1, 2") == expected


def test_a_lost_address_does_not_name_the_first_field_of_the_word():
    program = compile_program("halves", "names/halves.c", flags=("-O0", "-g"))
    capture = record("--watch", "halves:rw", "--", program, K)
    assert capture.rows("SELECT function, addr_quality, object, type, field, count(*) "
                        "FROM samples GROUP BY 1, 2, 3, 4, 5") == [
        ("typed", "nearby", "halves", "struct halves", "used", K),
        ("untyped", "nearby", "halves", "struct halves", None, K)]
    assert_facts_match_samples(capture)


def test_variable_of_a_library():
    capture = record("--no-heap", "--watch", "__curbrk", "--", workload("watched"), K)
    assert K <= capture.count("module LIKE '%libc.so%'") <= K + 3


def test_attached():
    with started(workload("watched"), K, "wait") as target:
        target.stdout.readline()
        with attached(target.pid, "--watch", "counter") as recorder:
            target.stdin.close()
            assert recorder.wait(60) == 0
    assert Capture("test.db").count("object = 'counter'") == K


@pytest.mark.parametrize("spec, complaint", [
    ("nothing", "variable nothing"), ("counter+8", "only 8 bytes"), ("counter:r", ":rw"),
    ("tally/40", "32 bytes"), ("counter+x", "SYMBOL[+OFFSET]")])
def test_bad_symbols_are_refused_before_main_runs(spec, complaint):
    done = run("record", "--watch", spec, "--", workload("watched"), K, "wait", status=125)
    assert complaint in done.stderr and done.stdout == ""
