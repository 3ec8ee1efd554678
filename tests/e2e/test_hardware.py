"""PEBS and IBS through stand-in PMUs: the real kernel, rings and record layout."""

import json
import os
from pathlib import Path

import pytest

import guest
from harness import (LOADSTONE, NOBODY, ROOT, Capture, compile_program, is_sanitized, record, run,
                     started, unprivileged, workload)
from stand_in import ALL_FAULTS, CPU_CLOCK, DUMMY, core, sysfs
from test_known_answers import check_remote

PAGES = 1000
CPUS = sorted(os.sched_getaffinity(0))[:2]
TOUCHES = PAGES * len(CPUS)
IN_PAGES = "object IN ('first_pages', 'second_pages') AND object_offset % 4096 = 8"

needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="a hybrid part needs two CPUs")


def record_pages(*arguments, **options):
    return record(*arguments, "--no-first-touch", "--", workload("pages_per_cpu"), **options)


@pytest.mark.parametrize("source", ["pebs", "auto"])
def test_pebs_gives_addresses_and_nodes(source):
    capture = record_pages("--source", source, "-c", 1, "--ldlat", 50, env=sysfs(cpu=core()))
    assert capture.value("SELECT source FROM captures") == "pebs"
    assert capture.count(IN_PAGES) == TOUCHES
    assert capture.share("source = 'pebs' AND op = 'load' AND event = 'cpu/mem-loads,ldlat=50/pp'"
                         " AND addr_quality = 'exact' AND function = 'main'", IN_PAGES) == 1
    assert capture.count("weight IS NOT NULL OR level IS NOT NULL") == 0
    if os.geteuid() == 0:
        assert capture.share("phys_addr % 4096 = 8 AND mem_node IS NOT NULL", IN_PAGES) == 1


def test_a_lone_pmu_folder_is_enough_for_an_unprivileged_user():
    options = unprivileged()
    program = compile_program("pages_per_cpu", "pages_per_cpu.c")
    capture = record("--source", "pebs", "-c", 1, "--no-first-touch", "--", program,
                     env=sysfs(topology=False, cpu=core()), **options)
    assert capture.count(IN_PAGES) == TOUCHES
    if not capture.count("phys_addr IS NOT NULL"):
        assert "no physical address" in capture.done.stderr


def test_the_leader_runs_beside_the_loads_and_adds_no_samples():
    capture = record_pages("-e", "cpu/mem-loads/pp,cpu/mem-stores,period=1/pp", "-c", 1,
                           env=sysfs(cpu=core(mem_stores=ALL_FAULTS, mem_loads_aux=DUMMY)))
    assert capture.rows(f"SELECT op, count(*) FROM samples WHERE {IN_PAGES} GROUP BY op") == [
        ("load", TOUCHES), ("store", TOUCHES)]
    assert capture.count("event LIKE '%aux%'") == 0


@needs_two_cpus
def test_shares_are_weighted_by_period():
    env = sysfs(cpu_core=core(cpus=CPUS[0]), cpu_atom=core(ALL_FAULTS, cpus=CPUS[1]))
    capture = record_pages("-e", "cpu_core/mem-loads,period=2/P",
                           "-e", "cpu_atom/mem-loads,period=20/pp", env=env)
    assert capture.rows(f"SELECT op, period, count(*) FROM samples WHERE {IN_PAGES} "
                        "GROUP BY 1, 2") == [("load", 2, pytest.approx(PAGES / 2, abs=2)),
                                             ("load", 20, pytest.approx(PAGES / 20, abs=2))]
    shares = {row["object"]: row["share"] for row in capture.report("objects")["rows"]}
    assert shares["first_pages"] == pytest.approx(shares["second_pages"], rel=0.05)


@needs_two_cpus
def test_each_pmu_of_a_hybrid_part_samples_its_own_cpus():
    env = sysfs(cpu_core=core(cpus=CPUS[0], mem_loads_aux=DUMMY), cpu_atom=core(cpus=CPUS[1]))
    capture = record_pages("-c", 1, env=env)
    assert capture.rows(f"SELECT cpu, substr(event, 1, 8), count(*) FROM samples WHERE {IN_PAGES} "
                        "GROUP BY 1, 2") == [(CPUS[0], "cpu_core", PAGES),
                                             (CPUS[1], "cpu_atom", PAGES)]
    capture = record_pages("-c", 1, "-e", "cpu_atom/mem-loads/pp", env=env)
    assert capture.count(IN_PAGES) == PAGES
    assert "no event covers CPU" in capture.done.stderr


def record_faults(*arguments, env):
    return record(*arguments, "--no-first-touch", "--", workload("known_answers"), "hot_field", 400,
                  "fault", env=env)


def test_the_default_is_a_frequency_and_the_report_says_what_it_achieved():
    capture = record_faults(env=sysfs(cpu=core()))
    rate, = capture.report()["rates"]
    assert rate["delivered"] == capture.count() and rate["running_share"] > 0.95
    assert 1000 <= rate["asked_hz"] <= 4000
    assert rate["achieved_hz"] == pytest.approx(
        1e9 * capture.count() / capture.value("SELECT cpu_ns FROM events"), abs=1)
    assert (f"ldlat=30/pp: asked for {rate['asked_hz']:,} Hz, achieved {rate['achieved_hz']:,} Hz"
            in capture.text())
    # The first periods are 1, and each sample weighs what its own period was.
    assert capture.value("SELECT min(period) = 1 AND max(period) > 8 FROM samples")
    top = capture.report()["rows"][0]
    assert top["share"] == pytest.approx(capture.value(
        "SELECT total(period * (object_id IS ?)) / total(period) FROM samples", top["object_id"]))


def test_a_period_is_for_the_loads():
    capture = record_faults("-c", 21, env=sysfs(cpu=core(mem_stores=ALL_FAULTS)))
    assert [(rate["period"], bool(rate["asked_hz"])) for rate in capture.report()["rates"]] == [
        (21, False), (None, True)]


def test_a_silent_event_is_named():
    capture = record_faults(env=sysfs(cpu=core(mem_stores=DUMMY)))
    assert "cpu/mem-stores/pp was silent" in capture.report()["warnings"][0]
    assert capture.text().count("was silent") == 1 and "multiplexed" not in capture.text()


def test_a_multiplexed_event_is_named():
    if is_sanitized():
        pytest.skip("the sanitizer's library has to be loaded first")
    shim = compile_program("shim.so", "stand_in/multiplexed.c", flags=["-shared", "-fPIC"])
    capture = record_faults(env=sysfs(cpu=core()) | {"LD_PRELOAD": str(shim)})
    assert "was multiplexed: it had a counter for 50% of the" in capture.report()["warnings"][0]
    assert "was multiplexed" in run("diff", capture.path, capture.path).stdout


@needs_two_cpus
def test_a_kind_of_core_that_the_program_left_alone_is_not_silent():
    env = sysfs(cpu_core=core(cpus=CPUS[0]), cpu_atom=core(ALL_FAULTS, cpus=CPUS[1]))
    capture = record("--no-first-touch", "--", workload("known_answers"), "hot_field", 300, "fault",
                     env=env, preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:1]))
    assert capture.count() > 100 and "cpu_atom/" not in capture.text()


@needs_two_cpus
@pytest.mark.parametrize("loads", [DUMMY, CPU_CLOCK])
def test_auto_needs_loads_on_both_kinds_of_core(loads):
    capture = record_pages(env=sysfs(cpu_atom=core(cpus=CPUS[0]),
                                     cpu_core=core(loads, cpus=CPUS[1], mem_stores=ALL_FAULTS)),
                           preexec_fn=lambda: os.sched_setaffinity(0, CPUS))
    assert capture.value("SELECT source FROM captures") == "timer"
    assert f"loads cannot be sampled on CPUs {CPUS[1]}:" in capture.done.stderr


def test_attaching_a_group_to_a_program_that_keeps_starting_threads():
    env = sysfs(cpu=core(mem_loads_aux=DUMMY))
    with started(workload("thread_churn")) as program:
        assert program.stdout.readline() == "ready\n"
        for _ in range(15):
            run("record", "--source", "pebs", "--no-analyze", "-p", program.pid, "--duration", 0.01,
                env=env)
    assert Capture("loadstone.db").value("SELECT count(*) FROM threads") > 16


@pytest.mark.parametrize("pmus, source", [
    ({"cpu": core(mem_loads_aux=DUMMY)}, "pebs"),
    ({"ibs_op": {"type": 1, "format/cnt_ctl": "config:1"}}, "ibs")], ids=["pebs", "ibs"])
def test_one_command_checks_the_hardware_and_writes_one_file(pmus, source):
    done = run("report.txt", program=ROOT / "contrib/check-hardware.sh", env=sysfs(**pmus))
    text = Path("report.txt").read_text()
    for name in "hot_field", "false_sharing", "heap_reuse":
        assert f"test_{name}[{source}]" in done.stdout
    assert "SKIPPED" in done.stdout and "FAILED" not in text
    assert "stand-ins" in text and '"auto_source"' in text and "struct account" in text


def test_pebs_without_addresses_is_found_out():
    env = sysfs(cpu=core(loads=CPU_CLOCK))
    capture = record_pages(env=env)
    assert capture.value("SELECT source FROM captures") == "timer"
    assert "address is 0" in capture.done.stderr and "address is 0" in capture.text()
    refused = run("record", "--source", "pebs", "--", "true", env=env, status=125)
    assert "address is 0" in refused.stderr


def test_ibs_samples_a_task():
    # Counting ops sets this bit, and software event 2 is page faults.
    env = sysfs(ibs_op={"type": 1, "format/cnt_ctl": "config:1"})
    capture = record_pages("-c", 150, env=env)
    assert "using 144, not 150" in capture.done.stderr
    assert capture.share("source = 'ibs' AND period = 144") == 1
    assert capture.count(IN_PAGES) == pytest.approx(TOUCHES / 144, abs=2)


def test_ibs_ops_without_an_address_are_only_counted():
    capture = record_pages("-e", "ibs_op/period=100000/", env=sysfs(ibs_op={"type": 1}))
    assert capture.count() == 0
    assert capture.value("SELECT not_memory FROM captures") > 0
    assert capture.report("objects")["rows"] == []


def test_seccomp_is_named():
    done = run(LOADSTONE, "record", "--", "true",
               program=workload("in_container"), status=125)
    assert "seccomp" in done.stderr and "--cap-add PERFMON" in done.stderr


@pytest.fixture(scope="module")
def in_guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    folder.chmod(0o755)
    shim = compile_program(folder / "old_ibs.so", "stand_in/old_ibs.c", flags=["-shared", "-fPIC"])
    sysfs(folder / "sys", ibs_op={"type": 11, "format/cnt_ctl": "config:19"})
    sysfs(folder / "intel", cpu=core())
    old_ibs = f"LOADSTONE_SYSFS=/out/sys LD_PRELOAD=/out/{shim.name} loadstone"
    program = workload("pages_per_cpu")
    return guest.boot(folder, {
        "cpu_wide": guest.Job(f"(while :; do {program}; done) & other=$!\n"
                              f"{old_ibs} record --no-analyze -c 160 --no-first-touch -- "
                              f"{program}\n"
                              "status=$?; kill $other; exit $status"),
        "remote": guest.Job(f"LOADSTONE_SYSFS=/out/intel {guest.RECORD} --no-first-touch -- "
                            f"{workload('known_answers')} remote 1000 fault"),
        "level_1": guest.Job(f"{old_ibs} record --source ibs -- true", root=False, paranoid=1),
        "level_3": guest.Job("loadstone doctor; loadstone record -- true", root=False, paranoid=3),
        "locked": guest.Job("echo 20 >/proc/sys/kernel/perf_event_mlock_kb; ulimit -l 0\n"
                            f"setpriv --reuid {NOBODY} loadstone doctor --format json"),
    })


def test_cpu_wide_ibs_keeps_only_the_program(in_guest):
    capture = in_guest["cpu_wide"].capture()
    assert capture.rows("SELECT DISTINCT source FROM samples") == [("ibs",)]
    assert capture.value("SELECT count(DISTINCT pid) FROM samples") == 1
    assert capture.count(IN_PAGES) == pytest.approx(2 * PAGES / 10, rel=0.25)
    assert capture.share("mem_node = cpu_node", IN_PAGES) >= 0.99


def test_remote_memory_through_a_stand_in(in_guest):
    capture = in_guest["remote"].capture()
    assert capture.value("SELECT source FROM captures") == "pebs"
    check_remote(capture, int(in_guest["remote"].stdout))


def test_the_paranoid_level_is_named_with_the_least_change(in_guest):
    assert in_guest["level_1"].status == in_guest["level_3"].status == 125
    assert "sysctl kernel.perf_event_paranoid=0" in in_guest["level_1"].stderr
    for said in in_guest["level_3"].stdout, in_guest["level_3"].stderr:
        assert "perf_event_paranoid is 3" in said and "sysctl kernel.perf_event_paranoid=2" in said


def test_doctor_finds_how_much_locked_memory_is_left(in_guest):
    found = json.loads(in_guest["locked"].stdout)
    limit = next(row for row in found["limits"] if row["limit"] == "locked memory")
    assert limit["status"] == "limited" and "16 KiB" in limit["detail"]
    assert "ulimit -l 1032" in limit["fix"]
    assert next(row for row in found["rows"] if row["source"] == "faults")["status"] == "works"
