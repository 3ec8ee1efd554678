"""Runs alone: it needs its user's allowance of locked memory, which other recorders use up."""

import resource

from harness import record
from test_tasks import PAGES, as_nobody, counts, limited


def test_tiny_locked_memory_gives_smaller_rings():
    program, _, options = as_nobody()
    capture = record("--source", "faults", "-m", 4096, "--", program, "threads", 4, PAGES,
                     **options, preexec_fn=limited(resource.RLIMIT_MEMLOCK, 4096, 4096))
    assert counts(capture) == [PAGES] * 4
    assert "locked memory" in capture.done.stderr
