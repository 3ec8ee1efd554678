"""All of the CPU time is accounted for: data, arithmetic, spinning, the kernel and unknown."""

import json
import shutil

import pytest

from harness import Capture, attached, compile_program, record, run, started, unprivileged
from made_up import A, STORE_L1, STORES, capture_of, edit
from perf_data import Event, file_form, imported
from stand_in import core, sysfs

PARTS = ["data", "compute", "spin", "kernel", "unknown"]
WAITS_FOR = {"spin_pausing": {"finished"}, "spin_bare": {"finished"},
             "spin_backing_off": {"finished"}, "spin_counting_in_memory": {"finished"},
             "spin_on_two": {"finished", "never"}, "spin_through_pointer": {"gate"},
             "spin_exchanging": {"busy"}, "spin_swapping": {"busy"}}


@pytest.fixture(scope="module")
def built_mix(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("account") / "mix", "account/mix.c")


@pytest.fixture
def mix(built_mix):
    """In this test's folder, where an unprivileged user can run it."""
    return shutil.copy(built_mix, "./mix")


def account(capture):
    rows = capture.report()["account"]
    assert [row["part"] for row in rows] == PARTS
    assert sum(row["share"] for row in rows) == pytest.approx(1, abs=1e-4)
    return {row["part"]: row["share"] for row in rows}


def known_shares(capture):
    """Of the time that is not unknown, since that has what a VM's host takes without telling."""
    shares = account(capture)
    unknown = shares.pop("unknown")
    assert unknown < 0.5
    return {part: share / (1 - unknown) for part, share in shares.items()}


def split(data=0, compute=0, kernel=0):
    return pytest.approx({"data": data, "compute": compute, "spin": 0, "kernel": kernel}, abs=0.1)


@pytest.mark.parametrize("rights", [dict, unprivileged])
def test_a_launched_program_is_split_as_it_spent_its_time(mix, rights):
    capture = record("--", mix, 100, 150, 250, **rights())
    assert known_shares(capture) == split(compute=0.2, data=0.3, kernel=0.5)
    shares = account(capture)
    assert capture.value("SELECT 1.0 * kernel_cpu_ns / cpu_ns FROM captures") == pytest.approx(
        shares["kernel"], abs=1e-4)
    for part in ["data", "compute"]:
        assert capture.value("SELECT 1.0 * sum(period) / (SELECT cpu_ns FROM captures) FROM samples"
                             " WHERE part = ?", part) == pytest.approx(shares[part], abs=1e-4)
    text = " ".join(capture.text().split())
    assert "shares are user CPU time" in text and "% arithmetic · 0% spinning" in text
    assert "is in the kernel, which the shares leave out" in text and "No findings." not in text


@pytest.mark.parametrize("how, milliseconds", [(["children", 3], 60), (["children", 20], 12),
                                               (["orphan"], 200)])
def test_the_kernel_time_of_other_processes_counts_once(mix, how, milliseconds):
    capture = record("--", mix, *how, milliseconds, 0, milliseconds)
    assert known_shares(capture) == split(compute=0.5, kernel=0.5)


@pytest.mark.parametrize("rights", [dict, unprivileged])
def test_an_attach_counts_only_the_time_from_then_on(mix, rights):
    options = rights()
    as_user = {key: value for key, value in options.items() if key != "program"}
    with started(mix, "wait", 300, 0, 200, **as_user) as program:
        program.stdout.readline()
        with attached(program.pid, **options) as recorder:
            program.communicate("\n")
            assert recorder.wait() == 0
    assert known_shares(Capture("test.db")) == split(compute=0.6, kernel=0.4)


def test_beside_the_hardware_a_timer_splits_the_time_and_adds_no_samples(mix):
    capture = record("--source", "pebs", "-c", 1, "--no-first-touch", "--", mix, 300, 0, 300,
                     env=sysfs(cpu=core()))
    assert known_shares(capture) == split(compute=0.5, kernel=0.5)
    assert capture.share("source = 'pebs' AND part IS NULL") == 1
    assert capture.value("SELECT samples FROM captures") == capture.count()


def test_page_faults_leave_the_user_time_unknown(mix):
    capture = record("--source", "faults", "--", mix, 200, 0, 200)
    shares = account(capture)
    assert (shares["kernel"], shares["unknown"]) == pytest.approx((0.5, 0.5), abs=0.1)
    assert "arithmetic" not in capture.text()


def test_an_import_accounts_for_what_was_sampled():
    clock = Event("cpu-clock", 1, 0, period=10**6)
    samples = [clock.sample(2 + n, 0, ip=0x401000 if n % 4 else 0xffffffff81000000)
               for n in range(200)]
    capture = imported(file_form([clock], samples))
    assert account(capture) == {**dict.fromkeys(PARTS, 0), "kernel": 0.25, "unknown": 0.75}
    assert "shares are CPU time" in capture.text() and "0% data" not in capture.text()
    faults = imported(file_form([Event()], [Event().sample(2, 0x1000)]), output="faults.db")
    assert account(faults)["unknown"] == 1 and "CPU time" not in faults.text()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_spinning_goes_to_the_awaited_variable_and_work_is_not_spinning(compiler, level):
    program = compile_program("loops", "account/loops.c", compiler=compiler, flags=[level, "-g"])
    capture = record("-F", 4000, "--", program, 30)
    for function, variables in WAITS_FOR.items():
        # Unoptimised, the outcome of a compare-and-swap passes through steps that are not modelled.
        least = 0 if (function, level) == ("spin_swapping", "-O0") else 0.6
        names = ", ".join(map(repr, variables))
        here = f"function = '{function}'"
        assert capture.share("part = 'spin'", here) >= least, function
        assert capture.share(f"part != 'spin' OR object IN ({names})", here) > 0.9, function
    assert capture.share("field = 'open'", "part = 'spin' AND object = 'gate'") == 1
    assert capture.share("part = 'spin' AND addr IS NULL", "function = 'relax'") > 0.6
    work = capture.rows("SELECT function, avg(part IS 'spin'), avg(part IS NULL) FROM samples"
                        " WHERE function LIKE 'work%' GROUP BY 1")
    assert len(work) == 9 and [row for row in work if max(row[1:]) > 0.1] == []

    report = capture.report()
    finding = report["findings"][0]
    assert (finding["kind"], finding["subject"]) == ("lock", "finished")
    assert "A spin loop in spin_" in finding["evidence"]


def test_spinning_is_no_cost_of_false_sharing():
    capture = capture_of([STORES], [(STORES, n / 10000, A + n % 2 * 8,
                                     dict(data_src=STORE_L1, tid=7 + n % 2, cpu=n % 2))
                                    for n in range(400)])
    edit(capture, "INSERT INTO accesses (id, event_id, op, addr_quality, part)"
                  " VALUES (99, 1, 'load', 'derived', 'spin')")
    edit(capture, "UPDATE sample_rows SET access_id = 99 WHERE cpu = 1")
    assert [(it["kind"], it["share"]) for it in capture.report()["findings"]] == [
        ("false sharing", 0.5)]


def diff(*options, status=0):
    return json.loads(run("diff", "before.db", "after.db", "--format", "json", *options,
                          status=status).stdout)


def test_time_that_moves_into_the_kernel_is_not_a_gain(mix):
    record("--", mix, 0, 200, 0, output="before.db")
    record("--", mix, 0, 20, 900, output="after.db")
    result = diff("--fail-above", 10, status=3)
    assert result["capture"]["verdict"] == "worse"
    assert result["capture"]["after"] == Capture("after.db").value("SELECT cpu_ns FROM captures")
    verdicts = {row["part"]: row["verdict"] for row in result["account"]}
    assert list(verdicts) == PARTS and verdicts["kernel"] in ("worse", "new")
    assert verdicts["data"] == "better"
    assert sum(row["after"] for row in result["account"]) == result["capture"]["after"]
    assert diff("--object", "links")["capture"]["verdict"] == "better"


def test_the_gate_holds_the_hardware_to_the_cpu_time_too(mix):
    env = sysfs(cpu=core())
    for output, kernel_ms in [("before.db", 0), ("after.db", 800)]:
        record("--source", "pebs", "-c", 1, "--no-first-touch", "--", mix, 100, 0, kernel_ms,
               output=output, env=env)
    assert "the CPU time grew" in run("diff", "before.db", "after.db", "--fail-above", 50,
                                      status=3).stderr
