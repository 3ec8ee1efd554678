"""For the heap workloads, whose touch() faults PAGES times on a block, so counts are exact."""

import collections
import os
import subprocess

import pytest

from harness import record, tool

PAGES = 8


def faults(*command, flags=(), **options):
    return record("--source", "faults", *flags, "--", *command, **options)


def touches(capture):
    """How many times touch() ran on each object; a site is named by its function."""
    counts = collections.Counter()
    for name, count in capture.rows("""SELECT object, count(*) FROM samples
            WHERE function LIKE 'touch%' AND object_kind != 'stack' AND addr % 4096 = 0
                  AND addr != ip GROUP BY object_id"""):
        counts[name.split(" (")[0]] += count / PAGES
    return counts


def notes(capture):
    return "\n".join(note for note, in capture.rows("SELECT note FROM recording_notes"))


def same_as_bare(*command, env=None, **options):
    """Records a command, whose output and status must be what they are without us."""
    bare = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    capture = faults(*command, env=env, status=bare.returncode, **options)
    assert capture.done.stdout == bare.stdout
    assert [line for line in capture.done.stderr.splitlines()
            if not line.startswith("loadstone: ")] == bare.stderr.splitlines()
    return capture


def library(name):
    found = subprocess.run([tool("gcc"), f"-print-file-name=lib{name}.so"], text=True,
                           capture_output=True).stdout.strip()
    if not os.path.isabs(found):
        pytest.skip(f"lib{name} is not installed")
    return os.path.realpath(found)


def link_flags(allocator):
    return ["-Wl,--no-as-needed", library(allocator)] if allocator != "glibc" else []
