"""Whole hosts, CPUs and cgroups. Only the guest may be sampled CPU-wide."""

import pytest

import guest
from guest import RECORD
from harness import NOBODY, compile_program, workload

TOUCH = workload("touch")
CONTAINER = "docker-3f9a1c77e2b04d5588aa.scope"
# Two programs at one path. The second is in a container: its file exists in no other namespace.
SERVICES = f"""
    set -e
    mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup
    mkdir -p system.slice/web.service system.slice/{CONTAINER}/inner system.slice/job.service
    cd - >/dev/null; mkdir /tmp/app; mkfifo ready go
    enter() {{ echo $BASHPID >/sys/fs/cgroup/system.slice/$1/cgroup.procs; }}
    cp $BUILT/web /tmp/app/server
    (enter web.service; exec taskset -c 0 /tmp/app/server) >ready & web=$!
    read <ready
    (enter {CONTAINER}/inner; exec taskset -c 1 unshare -mpf --kill-child sh -c "
        mount -t tmpfs none /tmp/app; cp $BUILT/database /tmp/app/server; exec /tmp/app/server"
    ) >ready & box=$!
    read <ready
    echo $web $(cat /proc/$box/task/$box/children)

    mkdir /tmp/v1; mount -t cgroup -o none,name=systemd none /tmp/v1; mkdir /tmp/v1/old.service
    echo $web >/tmp/v1/old.service/cgroup.procs
    (echo $BASHPID >/tmp/v1/old.service/cgroup.procs; exec {RECORD} -o v1.db -G old --stop-after 99)
    echo +pids >/sys/fs/cgroup/cgroup.subtree_control
    loadstone record -o all.db -a --stop-after 1000
    loadstone record -o container.db -G 3f9a1c77e2b0 --stop-after 150
    {RECORD} -o cpu.db -C 0 --stop-after 150
    kill -9 $web $box; wait

    # Children that were there and end at once, and others that enter the cgroup and exec.
    (enter job.service; exec {TOUCH} children 2 30) <go >ready & job=$!
    exec 3>go; read <ready
    {RECORD} -o job.db --source faults -G job -- bash -c "
        echo >&3; {TOUCH} threads 1 99
        (echo \\$BASHPID >/sys/fs/cgroup/system.slice/job.service/cgroup.procs
         exec {TOUCH} forks 3 20)
        while ! rmdir /sys/fs/cgroup/system.slice/job.service 2>/dev/null; do sleep 0.1; done
        sleep 0.3"
    rm ready go
    {RECORD} -o kernel.db -F 4000 -a --kernel -- {workload("kernel_work")} 20
"""


def as_nobody(capability):
    return (f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups --inh-caps +{capability}"
            f" --ambient-caps +{capability}")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    built = tmp_path_factory.mktemp("built")
    for name, hot in (("web", "sessions"), ("database", "buffers")):
        compile_program(built / name, "targets/service.c", flags=("-O2", "-g", f"-DHOT={hot}"))
    return guest.boot(tmp_path_factory.mktemp("guest"), {
        "services": guest.Job(f"BUILT={built}\n{SERVICES}"),
        "user": guest.Job("loadstone record -a -- true", root=False),
        "perfmon": guest.Job(f"""
            {built}/web >/dev/null & web=$!
            {as_nobody("perfmon")} {RECORD} -a --kernel --stop-after 300
            {as_nobody("sys_ptrace")} {RECORD} -p $web --stop-after 20 -o traced.db
            kill $web"""),
        "boxed": guest.Job(f"""
            {built}/web >/dev/null & web=$!
            unshare -pf --mount-proc {RECORD} -a --duration 0.3; kill $web"""),
    }, readable=[built])


def pids(results):
    return [int(word) for word in results["services"].stdout.split()]


def hot_globals(capture):
    """Of each process that has 50 samples in globals: the hottest, and its nodes."""
    return {pid: (name, nodes) for pid, name, nodes, _ in capture.rows(
        "SELECT pid, object, nodes, max(n) FROM (SELECT pid, object, count(*) AS n,"
        " group_concat(DISTINCT mem_node) AS nodes FROM samples WHERE object_kind = 'global'"
        " GROUP BY 1, 2) WHERE n >= 50 GROUP BY 1")}


def test_a_whole_host_gives_each_programs_global_and_node(results):
    capture, (web, database) = results["services"].capture("all.db"), pids(results)
    assert hot_globals(capture) == {web: ("sessions", "0"), database: ("buffers", "1")}
    assert capture.count("comm = 'loadstone' OR pid = 0 OR ip < 0") == 0
    rows = {row["pid"]: row for row in capture.report("processes")["rows"]}
    assert [(rows[pid]["inner_pid"], rows[pid]["cgroup"]) for pid in (web, database)] == [
        (None, "/system.slice/web.service"), (1, f"/system.slice/{CONTAINER}/inner")]


def test_two_builds_at_one_path_are_two_programs(results):
    rows = results["services"].capture("all.db").report("programs")["rows"][:2]
    assert {(row["program"], row["object"]) for row in rows} == {
        ("/tmp/app/server", "sessions"), ("/tmp/app/server", "buffers")}
    headline = results["services"].capture("all.db").text().split("Programs: ")[1]
    assert all(f"server {row['build_id'][:7]}" in headline for row in rows)


def test_the_time_of_a_whole_host_is_that_of_its_samples(results):
    capture = results["services"].capture("all.db")
    parts = dict(capture.rows("SELECT part, samples FROM account"))
    assert sum(parts.values()) - parts["kernel"] <= capture.count() <= sum(parts.values())
    assert capture.value("SELECT cpu_ns FROM captures") == sum(parts.values()) * 10**6


def test_a_cgroup_gives_nothing_from_outside(results):
    capture, (_, database) = results["services"].capture("container.db"), pids(results)
    assert hot_globals(capture) == {database: ("buffers", "1")}
    assert capture.rows("SELECT pid FROM samples UNION SELECT pid FROM threads") == [(database,)]


def test_a_cgroup_without_the_controller_is_filtered_by_us(results):
    """The recorder runs inside it too, and is left out."""
    capture, (web, _) = results["services"].capture("v1.db"), pids(results)
    assert capture.rows("SELECT pid FROM samples UNION SELECT pid FROM threads") == [(web,)]


def test_chosen_cpus_give_only_what_ran_there(results):
    capture, (web, database) = results["services"].capture("cpu.db"), pids(results)
    assert capture.rows("SELECT DISTINCT cpu FROM samples") == [(0,)]
    assert capture.count("pid = ?", web) > 50
    assert not capture.rows("SELECT 1 FROM threads WHERE pid = ?", database)


def test_processes_that_end_start_and_exec_keep_their_names(results):
    capture = results["services"].capture("job.db")
    assert capture.rows("SELECT comm, count(*) FROM samples WHERE object = 'pages' GROUP BY pid"
                        " ORDER BY 2") == [("touch", 20)] * 3 + [("touch", 30)] * 2
    assert "its cgroup was removed" in results["services"].stderr


def test_the_kernels_samples_have_functions_globals_and_the_programs_buffers(results):
    capture = results["services"].capture("kernel.db")
    assert capture.count("ip < 0") > 200
    assert capture.share("function NOTNULL", among="ip < 0") > 0.9
    done = set(capture.rows("SELECT object, op FROM samples WHERE ip < 0"
                            " AND object_kind = 'global' AND comm = 'kernel_work'"))
    assert {("inbox", "store"), ("outbox", "load"), ("fresh", "store")} <= done
    assert not {("inbox", "load"), ("outbox", "store"), ("fresh", "load")} & done
    # Later kernels may copy the names with one instruction, whose samples go to the copy.
    is_early = capture.value("SELECT kernel GLOB '6.1.*' FROM captures")
    variable = "init_uts_ns" if is_early else "uts_sem"
    assert capture.count(f"object_kind = 'kernel' AND variable = '{variable}'") > 0


def test_a_missing_right_names_the_least_change(results):
    assert results["user"].status == 125
    assert "perf_event_paranoid=0`, or give loadstone CAP_PERFMON" in results["user"].stderr
    said = results["perfmon"].stderr
    assert "give loadstone CAP_SYS_PTRACE" in said and "give loadstone CAP_SYSLOG" in said
    assert results["perfmon"].capture("traced.db").count("addr NOTNULL") > 0


def test_samples_that_could_not_be_read_are_not_called_healthy(results):
    assert "not bound by memory" not in results["perfmon"].capture().text()


def test_processes_outside_our_pid_namespace_are_left_out(results):
    assert "--pid=host" in results["boxed"].stderr
    assert results["boxed"].capture().count() == 0
