"""Address recovery for the timer source: right by the oracle, and often enough on real programs."""

import json
import platform

import pytest

from harness import BUILD, ROOT, compile_program, record, run, tool, workload

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")

SCRIPTS = ROOT / "tests" / "workloads" / "scripts"
ADDRESSED = "addr IS NOT NULL"


def real_program(name):
    if name == "xz":
        with open(tool("python3"), "rb") as binary, open("input", "wb") as copy:
            copy.write(binary.read(2_000_000))
    return [tool(name), *{
        "xz": ["-6", "-T1", "-k", "input"],
        "sqlite3": [":memory:", f".read '{SCRIPTS}/index_and_join.sql'"],
        "python3": [SCRIPTS / "objects.py"],
    }[name]]


def check_with_oracle(*arguments):
    done = run("-v", *arguments, program=BUILD / "tests" / "oracle" / "oracle")
    counts = json.loads(done.stdout)
    for quality, most_wrong in [("exact", 0.001), ("derived", 0.01), ("nearby", 0.01)]:
        assert counts[quality]["wrong"] <= most_wrong * counts[quality]["answers"], done.stderr
    assert counts["derived"]["answers"] > counts["steps"] / 5 > 100
    return counts


def timed(kernel, milliseconds=150):
    return record("--source", "timer", "-F", 4000, "--", workload("addressing"), kernel,
                  milliseconds)


@pytest.mark.parametrize("name", ["xz", "sqlite3", "python3"])
def test_addresses_in_real_programs_are_right(name):
    counts = check_with_oracle("-s", 12000, "-b", 60, *real_program(name))
    assert counts["exact"]["answers"] > counts["steps"] / 10


def test_addresses_are_right_without_the_files():
    counts = check_with_oracle("-j", "-s", 6000, "-b", 60, *real_program("sqlite3"))
    assert counts["exact"]["answers"] == 0


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"), ("gcc", "-O2 -fno-pie -no-pie -s"), ("gcc", "-O0"),
    ("clang", "-O2 -march=native"),
])
def test_addresses_are_right_for_every_form_of_access(compiler, flags):
    program = compile_program("forms", "addressing.c", compiler=compiler, flags=flags.split())
    check_with_oracle("-s", 6000, "-b", 3000, program, "all", 60000)


@pytest.mark.parametrize("kernel", ["pointer_calls", "library_calls"])
def test_calls_that_are_bound_at_run_time_have_an_address(kernel):
    program = compile_program("calls", "addressing.c")
    counts = check_with_oracle("-s", 6000, "-b", 60, program, kernel, 60000)
    assert counts["exact"]["answers"] + counts["derived"]["answers"] >= 0.9 * counts["steps"]


@pytest.mark.parametrize("name", ["xz", "sqlite3", "python3"])
def test_three_in_four_samples_of_real_programs_have_an_address(name):
    capture = record("--source", "timer", "-F", 8000, "--no-analyze", "--", *real_program(name))
    assert capture.share(ADDRESSED, among="ip > 0") >= 0.75


@pytest.mark.parametrize("kernel", ["miss", "compare"])
def test_misses_go_to_the_large_array_not_the_cached_one(kernel):
    capture = timed(kernel)
    assert capture.share(ADDRESSED, among=f"function = '{kernel}'") >= 0.75
    assert capture.share("object = 'large'", among=f"{ADDRESSED} AND function = '{kernel}'") >= 0.9


def test_a_chased_pointer_is_nearby_and_at_its_field():
    assert timed("chase").share("addr_quality = 'nearby' AND object = 'nodes'"
                                " AND object_offset % 64 = 8", among="function = 'chase'") >= 0.8


@pytest.mark.parametrize("kernel, condition", [
    ("locked", "object = 'counter' AND op = 'update' AND locked AND addr_quality = 'exact'"),
    ("generated", "object = 'counter' AND op = 'update' AND addr_quality = 'derived'"),
    ("strings", "object = 'large' AND op = 'store'"),
    ("thread_local", "object_kind = 'tls' AND object = 'per_thread'"),
    ("calls", "object_kind = 'stack'"),
])
def test_each_form_of_access_reaches_its_object(kernel, condition):
    capture = timed(kernel)
    assert capture.share(ADDRESSED, among="ip > 0") >= 0.4
    assert capture.share(condition, among=ADDRESSED) >= 0.9


def test_a_lost_index_still_names_the_array_but_no_hot_offset():
    program = compile_program("bare", "addressing.c", flags=["-O2"])
    capture = record("--source", "timer", "-F", 4000, "--", program, "indirect", 200)
    assert capture.share("object = 'large' AND addr_quality = 'nearby'",
                         among="function = 'indirect'") >= 0.5
    top = capture.report("objects")["rows"][0]
    assert (top["object"], top["hot_offset"]) == ("large", None)


def test_arithmetic_is_charged_to_no_data():
    assert timed("arithmetic").share(ADDRESSED, among="function = 'arithmetic'") < 0.01


def test_unoptimised_code_reaches_its_object_through_the_live_frame():
    program = compile_program("slow", "addressing.c", flags=["-O0", "-g"])
    capture = record("--source", "timer", "-F", 2000, "--", program, "by_pointer", 500)
    assert capture.share("object = 'large'", among="function = 'by_pointer'") >= 0.4
