"""Attaching on the guest's kernel, which is also the only place where tests sample every CPU."""

import pytest

import guest
from harness import workload

TOUCH = workload("touch")
CHAINS = [f"chain_{attempt}" for attempt in range(2)]
TOUCHES_OF_EACH = "SELECT count(*) FROM samples WHERE object = 'pages' GROUP BY tid"


def attach(arguments, descriptors="hard", meanwhile=""):
    """A script that lets the workload go once it is being recorded, and prints its pid."""
    return f"""
        mkfifo go ready said
        {TOUCH} {arguments} <go >ready & target=$!
        exec 3>go; read <ready
        (ulimit -n {descriptors}
         exec {guest.RECORD} --source faults --no-first-touch -p $target) 2>said 3>&- &
        recorder=$!
        exec 4<said
        while read -r line <&4; do
            echo "$line" >&2; [[ $line != *"recording process"* ]] || break
        done
        {meanwhile}
        echo $target; exec 3>&-
        wait $recorder; status=$?; rm go ready said; exit $status
    """


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    crowded = attach("idle 40 10", descriptors=64, meanwhile=f"{TOUCH} threads 3 7")
    return guest.boot(tmp_path_factory.mktemp("guest"), {
        "root": guest.Job(crowded),
        "user": guest.Job(crowded, root=False),
        **{name: guest.Job(attach("chain 50 20")) for name in CHAINS},
    })


def test_other_processes_are_dropped_before_storage(results):
    """Every CPU is sampled where threads x CPUs descriptors will not fit."""
    capture = results["root"].capture()
    assert "all CPUs are sampled" in results["root"].stderr
    where = capture.rows("SELECT cpu, object, count(*), max(time_ns) FROM samples GROUP BY 1, 2")
    assert capture.rows(TOUCHES_OF_EACH) == [(10,)] * 80, f"{results['root'].stderr}{where}"
    assert capture.rows("SELECT pid FROM samples UNION SELECT pid FROM threads") == [
        (int(results["root"].stdout),)]
    assert results["user"].status == 125 and "ulimit -Hn" in results["user"].stderr


@pytest.mark.parametrize("name", CHAINS)
def test_threads_that_several_events_cover_have_exactly_their_faults(results, name):
    """Under emulation clone() is slow, so nearly every attach covers some thread more than once."""
    assert results[name].capture().rows(TOUCHES_OF_EACH) == [(20,)] * 50
