"""Sampling every CPU, where threads x CPUs will not fit. Only ever in the guest."""

import guest
from harness import workload

ATTACH = f"""
    mkfifo go ready said
    {workload('touch')} idle 40 10 <go >ready & target=$!
    exec 3>go; read <ready
    (ulimit -n 64; exec loadstone record --source faults --no-first-touch -p $target) 2>said 3>&- &
    recorder=$!
    exec 4<said
    while read -r line <&4; do echo "$line" >&2; [[ $line != *"recording process"* ]] || break; done
    {workload('touch')} threads 3 7
    echo $target; exec 3>&-
    wait $recorder; status=$?; rm go ready said; exit $status
"""


def test_other_processes_are_dropped_before_storage(folder):
    results = guest.boot(folder, {"root": guest.Job(ATTACH), "user": guest.Job(ATTACH, root=False)})
    capture = results["root"].capture()
    assert "all CPUs are sampled" in results["root"].stderr
    assert capture.rows("SELECT count(*) FROM samples WHERE object = 'pages' GROUP BY tid") == [
        (10,)] * 80
    assert capture.rows("SELECT pid FROM samples UNION SELECT pid FROM threads") == [
        (int(results["root"].stdout),)]
    assert results["user"].status == 125 and "ulimit -Hn" in results["user"].stderr
