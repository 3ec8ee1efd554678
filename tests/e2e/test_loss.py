"""What the kernel drops is counted: stored + lost is the true number of faults."""

import platform
import signal

import pytest

from harness import Capture, attached, record, started, workload


def flood(faults, maps, *options, stop=False):
    """Returns the capture, the faults that the kernel counted, and what the recorder said."""
    with started(workload("flood"), faults, maps, "wait") as target:
        target.stdout.readline()
        with attached(target.pid, "--source", "faults", *options) as recorder:
            if stop:
                recorder.send_signal(signal.SIGSTOP)
            print(file=target.stdin, flush=True)
            true_count = int(target.stdout.readline())
            # No record follows the last loss, so no LOST record can tell of it.
            recorder.send_signal(signal.SIGINT)
            recorder.send_signal(signal.SIGCONT)
            assert recorder.wait(60) == 0
            return Capture("test.db"), true_count, recorder.stderr.read()


def test_one_page_ring_with_call_chains_and_mappings():
    capture, true_count, _ = flood(100_000, 100_000, "-m", 1, "-g")
    assert true_count >= 100_000
    assert capture.count() + capture.value("SELECT lost FROM captures") == true_count
    assert capture.count("object IS NOT 'arena'") == true_count - 100_000


def test_stopped_recorder_counts_the_loss_at_the_very_end():
    capture, true_count, said = flood(50_000, 0, "-m", 4, stop=True)
    lost = capture.value("SELECT lost FROM captures")
    assert lost > 49_000
    assert capture.count() + lost == true_count
    assert f"{lost} samples" in said and "would fit" in said
    assert capture.report()["capture"]["lost"] == lost


def test_lost_mappings_are_counted_apart_and_cost_no_name():
    capture, true_count, said = flood(100_000, 100_000, "-m", 4096, stop=True)
    lost, lost_other = capture.rows("SELECT lost, lost_other FROM captures")[0]
    assert lost_other > 0 and "records of mappings" in said
    assert capture.count() + lost == true_count
    assert capture.share("object = 'arena'") > 0.99


def test_what_is_lost_after_the_limit_is_no_loss():
    capture, _, _ = flood(5_000, 0, "-m", 4, "--stop-after", 50, stop=True)
    assert capture.rows("SELECT samples, lost FROM captures") == [(50, 0)]


def test_default_rings_lose_nothing_of_a_burst():
    capture = record("--source", "faults", "--", workload("flood"), 20_000)
    assert capture.count("object = 'arena'") == 20_000
    assert capture.value("SELECT lost FROM captures") == 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the timer needs x86-64")
def test_ticks_that_the_kernel_skips_are_not_blamed_on_the_rings():
    """The ring holds the whole run, so it cannot have been full."""
    capture = record("--source", "timer", "-c", 10_000, "-m", 8192, "--", workload("flood"), 5_000)
    assert capture.count() < 60_000
    if not capture.value("SELECT lost FROM captures"):
        pytest.skip("this kernel counted no tick as lost")
    for said in (capture.done.stderr, capture.text()):
        assert "skipped ticks" in said
        assert "fell behind" not in said and "-m " not in said
