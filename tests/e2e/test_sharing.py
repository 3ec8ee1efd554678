"""`report sharing` and its findings, on threads whose sharing is known."""

import platform
from pathlib import Path

import pytest

from harness import Capture, compile_program, record, run, shared, workload

needs_timer = pytest.mark.skipif(platform.machine() != "x86_64", reason="the timer needs x86-64")


def sharing(mode, milliseconds=150, output="test.db"):
    return record("--source", "timer", "-F", 8000, "--", workload("sharing"), mode, milliseconds,
                  output=output)


def only_row(capture, *filters):
    rows = capture.report("sharing", *filters)["rows"]
    assert len(rows) == 1, capture.text("sharing", *filters)
    return rows[0]


def findings(capture):
    return [found for found in capture.report()["findings"] if "sharing" in found["kind"]]


def imported(name):
    run("import", shared(f"captures/memory/{name}.data"), "-o", "test.db")
    return Capture("test.db")


@needs_timer
@pytest.mark.parametrize("mode, functions", [
    ("increment", {"increment"}), ("store", {"store"}), ("atomic", {"add_atomically"}),
    ("written_and_read", {"increment", "load"}),
])
def test_neighbouring_fields_are_named_with_their_code(mode, functions):
    capture = sharing(mode)
    row = only_row(capture)
    assert (row["verdict"], row["object"], row["fields"]) == ("false", "pair", ["left", "right"])
    assert int(row["cacheline"], 16) == capture.value(
        "SELECT min(addr) FROM samples WHERE object = 'pair'")
    assert {side["function"] for side in row["sides"]} == functions
    assert "alignas(64)" in row["advice"] and "56 bytes" in row["advice"]
    assert [(found["kind"], found["tag"]) for found in findings(capture)] == [
        ("false sharing", "left / right")]


@needs_timer
@pytest.mark.parametrize("mode", ["padded", "read_only", "in_turn", "private_memory"])
def test_what_is_not_sharing_gives_no_finding(mode):
    capture = sharing(mode)
    assert capture.report("sharing")["rows"] == []
    assert "No sharing found" in capture.text("sharing")
    assert findings(capture) == []


@needs_timer
def test_blocks_that_had_one_address_in_turn_are_not_shared():
    capture = sharing("reused")
    assert capture.count("object LIKE 'add_to_own_block (%'") > 100
    # The mutex by which the threads take turns is shared.
    assert capture.report("sharing", "--object", "add_to_own_block (")["rows"] == []


@needs_timer
def test_unoptimised_code_is_never_called_free_of_sharing():
    Path("count.c").write_text("""
        #include <pthread.h>
        _Alignas(64) struct tally { long count; } tallies[2];
        void *count(void *argument) {
            struct tally *mine = MINE;
            for (long i = 0; i < 50000000; i++)
                mine->count++;
            return 0;
        }
        int main(void) {
            pthread_t other;
            pthread_create(&other, 0, count, &tallies[1]);
            count(&tallies[0]);
            return pthread_join(other, 0);
        }
    """)

    def recorded(mine):
        program = compile_program("count", Path("count.c").resolve(),
                                  flags=["-O0", "-g", f"-DMINE={mine}"])
        return record("--source", "timer", "-F", 8000, "--", program)

    assert only_row(recorded("argument"))["verdict"] == "false"
    # Neither a register nor the sample's copy of the stack holds this pointer.
    assert "No sharing found" not in recorded("(void *)((long)argument ^ 8)").text("sharing")


@needs_timer
def test_one_counter_is_true_sharing():
    capture = sharing("counter")
    row = only_row(capture)
    assert (row["verdict"], row["fields"]) == ("true", ["common"])
    assert "Padding will not help" in row["advice"]
    assert [found["kind"] for found in findings(capture)] == ["true sharing"]


@needs_timer
def test_a_counter_beside_private_fields_is_both():
    row = only_row(sharing("both"))
    assert (row["verdict"], row["fields"]) == ("both", ["left", "right", "common"])
    assert "really share pair.common" in row["advice"]


@needs_timer
def test_elements_of_an_array_are_told_apart():
    row = only_row(sharing("array"))
    assert {side["label"] for side in row["sides"]} == {"workers[0].count", "workers[1].count"}
    assert "from 16 to 64 bytes" in row["advice"]


@needs_timer
def test_two_small_variables_are_both_named():
    row = only_row(sharing("variables"))
    assert row["verdict"] == "false" and "small1" in row["fields"] and len(row["fields"]) == 2
    assert all(name in row["object"] and name in row["advice"] for name in row["fields"])


@needs_timer
def test_two_small_blocks_are_neighbours():
    row = only_row(sharing("blocks"))
    assert row["verdict"] == "false" and "sharing.c" in row["object"]
    assert "neighbouring blocks" in row["advice"]


@needs_timer
def test_interleaved_elements_show_when_their_lines_are_taken_together():
    capture = sharing("interleaved", 250)
    rows = capture.report("sharing")["rows"]
    assert {(row["verdict"], row["object"]) for row in rows} == {("false", "elements")}
    assert sum(row["lines"] for row in rows) >= 20
    assert len(findings(capture)) == 1


@needs_timer
def test_processes_share_through_shared_memory():
    row = only_row(sharing("shared_memory"))
    assert (row["verdict"], row["processes"]) == ("false", 2)
    assert {side["offset"] for side in row["sides"]} == {0, 8}


@needs_timer
def test_filters_choose_lines_but_keep_the_other_side():
    capture = sharing("atomic")
    tid = capture.value("SELECT tid FROM samples WHERE field = 'left'")
    for chosen in [("--tid", tid), ("--object", "pair")]:
        assert only_row(capture, *chosen)["fields"] == ["left", "right"]
    assert only_row(capture, "--time", "0,60")["samples"] == only_row(capture)["samples"]
    for chosen in [("--time", "600,"), ("--object", "workers"), ("--pid", 1)]:
        assert capture.report("sharing", *chosen)["rows"] == []


@needs_timer
def test_recordings_do_not_share_with_each_other():
    sharing("in_turn", 60, output="one.db")
    run("merge", "-o", "both.db", "one.db", sharing("in_turn", 60, output="two.db").path)
    assert Capture("both.db").report("sharing")["rows"] == []


@pytest.mark.parametrize("options", [
    pytest.param(("--source", "timer", "-F", 100), marks=needs_timer), ("--source", "faults")])
def test_too_little_evidence_is_not_reported_as_none(options):
    capture = record(*options, "--", workload("sharing"), "atomic", 15)
    assert capture.report("sharing")["rows"] == []
    assert "cannot tell" in capture.text("sharing") and "cannot tell" in capture.text()


def test_watched_fields_show_sharing():
    capture = record("--source", "watch", "--watch", "pair", "-c", 20, "--", workload("sharing"),
                     "store", 200)
    assert only_row(capture)["verdict"] == "false"


def test_the_line_that_perf_c2c_blames_comes_first():
    first = imported("coffeelake-c2c-false-sharing").report("sharing")["rows"][0]
    assert (first["cacheline"], first["hitm"]) == ("0x643765f2a280", 295)
    assert first["verdict"] == "both"  # separate counters, beside a mutex
    assert {0, 8, 16, 24} <= {side["offset"] for side in first["sides"] if len(side["tids"]) == 1}


def test_the_fixed_program_has_none():
    capture = imported("coffeelake-c2c-fixed")
    assert capture.report("sharing")["rows"] == []
    assert "No sharing found" in capture.text("sharing")
