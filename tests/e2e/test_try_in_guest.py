"""`loadstone try --fix bind` and `interleave`, on the three-node guest."""

import re

import pytest

import guest
from fix_checks import ONE_PAIR, Tried
from harness import record, workload

SUBJECTS = workload("fix_subjects")
PROMISES = workload("fix_promises")
COMMAND = f"taskset -c 0 {SUBJECTS} pages 1 bound"
TRY = f"loadstone try -i /out/pages.db {' '.join(ONE_PAIR)}"
CASES = {
    "bound_array": ("bind=1", "array", "array", {1}),
    "spread_list": ("interleave=1,2", "list", "link", {1, 2}),
    "bound_global": ("bind=1", "table", "table", {1}),
    "spread_window": ("interleave", "window", "window", {0, 1}),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    folder.chmod(0o755)
    for name, *command in [("pages", SUBJECTS, "pages"), ("promises", PROMISES)]:
        record("--source", "faults", "--", *command, output=folder / f"{name}.db").path.chmod(0o644)
    jobs = {name: guest.Job(f"{TRY} --fix {fix} --object {chosen} -- {COMMAND}", root=False)
            for name, (fix, chosen, _, _) in CASES.items()}
    jobs["absent"] = guest.Job(f"{TRY} --fix bind=3 --object array -- {COMMAND}")
    jobs["promises"] = guest.Job(f"{TRY.replace('pages.db', 'promises.db')} --fix interleave "
                                 f"--object site -- {PROMISES} 30")
    return guest.boot(folder, jobs)


def nodes_of(seen):
    return {node for node in range(3) if seen[f"node{node}"]}


@pytest.mark.parametrize("name", CASES)
def test_the_chosen_object_moves_and_no_other(results, name):
    fix, _, shown, nodes = CASES[name]
    assert results[name].status == 0, results[name].stderr
    done = Tried(results[name])
    assert len(done.after) == 7
    for other in done.after:
        assert nodes_of(done.before[other]) == {0}
        assert nodes_of(done.after[other]) == (nodes if other == shown else {0})
    assert done.row["fix"] == fix.replace("1,2", "1-2")
    assert done.row["confirmed_bytes"] == done.row["resident_bytes"] > 400_000
    had = re.search(r"the kernel had ([^.]*)\.", done.row["evidence"])[1]
    shares = {int(node): int(share) for share, node in re.findall(r"(\d+)% on node (\d)", had)}
    assert shares == pytest.approx({node: 100 / len(nodes) for node in nodes}, abs=2)
    assert ("Without the fix it had 100% on node 0." in done.row["evidence"]) == (shown != "link")


def test_a_node_that_is_not_there(results):
    done = results["absent"]
    assert done.status == 125 and "node 3 has no memory" in done.stderr and not done.stdout


def test_the_allocators_promises_hold(results):
    assert results["promises"].status == 0, results["promises"].stderr
    row = Tried(results["promises"]).row
    assert row["blocks"] > 100 and row["confirmed_bytes"] > 0.9 * row["resident_bytes"]
