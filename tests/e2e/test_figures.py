"""Every figure of every view, export and page follows from plain SQL on the view `samples`."""

import csv
import gzip
import io
import json
import math
import platform
import random
import re
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from figures_checks import CHECKS, Rows, check_report
from figures_truth import Truth, close
from harness import ROOT, Capture, compile_program, record, run, shared, view_names, workload
from made_up import A, HIT, LOAD_L1, LOAD_RAM, LOCKED, STORE_L1, capture_of, edit
from perf_data import BASIC, DATA_SRC, PHYS_ADDR, WEIGHT, WEIGHT_STRUCT, Event, imported, machine

LOAD_L3_HITM = 0x02 | HIT | 0x40 << 5 | 0x10 << 19
MEMORY = BASIC | DATA_SRC | PHYS_ADDR
PEBS = [Event("cpu/mem-loads,ldlat=30/P", 4, 0x1CD, MEMORY | WEIGHT, 100, 2, id=1),
        Event("cpu/mem-stores/P", 4, 0x82D0, MEMORY | WEIGHT, 1000, 2, id=2)]
IBS = [Event("ibs_op//", 11, 0, MEMORY | WEIGHT_STRUCT, 65536)]


def made_up(events, cpuid, count=1200, output="test.db"):
    """Threads on two nodes whose instructions each reach several objects and offsets."""
    dice = random.Random(len(events))
    places = [lambda: A + dice.choice([0, 8, 8, 8, 24, 200]), lambda: A + dice.choice([8, 4096]),
              lambda: 2 * A + 16 + 64 * dice.randrange(500), lambda: 3 * A + dice.randrange(9999),
              lambda: 0, lambda: 77 * A]
    samples = []
    for _ in range(count):
        place, stores = dice.randrange(len(places)), dice.random() < 0.3
        level = STORE_L1 if stores else dice.choice([LOAD_L1, LOAD_RAM | LOCKED, LOAD_L3_HITM])
        untimed = stores or (events is IBS and level == LOAD_L1)
        samples.append((events[-stores], dice.random(), places[place](), dict(
            ip=0x401000 + 16 * (place + (dice.random() < 0.02)), tid=7 + dice.randrange(3),
            cpu=dice.randrange(8), period=dice.randrange(50, 5000), data_src=level,
            weight=0 if untimed else dice.choice([0, 30, 31, 90, 400, dice.randrange(3000)]),
            phys=dice.choice([0, 4096, 4096, 128 << 20]))))
    features = machine(events, cpuid, nodes={0: ("0-3", 1), 1: ("4-7", 2)})
    capture = capture_of(events, samples, features, output=output)
    edit(capture, "INSERT OR REPLACE INTO instruction_names"
                  " (instruction_id, function, file, line, in_library)"
                  " SELECT id, 'f' || (ip / 48 % 2), 'made_up.c', ip / 32, 0 FROM instructions")
    edit(capture, "UPDATE instruction_names SET own_function = function, own_file = file,"
                  " own_line = line")
    # Some of the code is a library's, inlined into those lines.
    edit(capture, "INSERT INTO inlined_callers SELECT instruction_id, 1, function, file, line"
                  " FROM instruction_names WHERE instruction_id % 2")
    edit(capture, "UPDATE instruction_names SET function = 'std::get', file = 'tuple', line = 9"
                  " WHERE instruction_id % 2")
    return capture


def pebs(**options):
    return made_up(PEBS, "GenuineIntel,6,85,4", **options)


def timer(*command, output="test.db"):
    if platform.machine() != "x86_64":
        pytest.skip("the timer needs x86-64")
    return record("--source", "timer", "-F", 5000, "-g", "--", *command, output=output)


def faults(output="test.db"):
    return record("--source", "faults", "--", workload("accounts"), 30, 80, 10, output=output)


def merged():
    parts = [pebs(count=300, output="1.db"), faults("2.db"), faults("3.db"),
             timer(workload("sharing"), "array", 30, output="4.db")]
    run("merge", "-o", "test.db", *(part.path for part in parts))
    return Capture("test.db")


def without_debug_info():
    program = compile_program("accounts", "accounts.c", flags=["-O1", "-s"])
    return timer(program, 300, 800, 100, 5000)


def released(name):
    """The truth needs today's views, so it comes from an upgraded copy."""
    with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
        for path in ("old.db", "test.db"):
            Path(path).write_bytes(archive.extractfile(name).read())
    run("analyze", "-i", "test.db")
    return Capture("test.db")


CAPTURES = {
    "pebs": pebs,
    "ibs": lambda: made_up(IBS, "AuthenticAMD,26,68,0"),
    "timer": lambda: timer(workload("sharing"), "both", 60),
    "untyped": without_debug_info,
    "faults": faults,
    "watch": lambda: record("--watch", "pair", "-c", 50, "--", workload("sharing"), "store", 40),
    "merged": merged,
    "empty": lambda: capture_of(PEBS, []),
    "format-1": lambda: released("pebs.db"),
    **{name: lambda name=name: imported(shared(f"captures/memory/{name}.data")) for name in (
        "coffeelake-c2c-false-sharing", "ivybridge-ep-2node-loads-p4986",
        "zen5-cycles-precise-ibs")},
}
THOROUGH = {"pebs", "merged"}  # the others get one filter and one other metric each


def filters_for(truth):
    """Options that choose a part of the capture, each with its meaning in SQL."""
    def commonest(column):
        return truth.value(f"SELECT {column} FROM everything WHERE {column} NOTNULL"
                           " GROUP BY 1 ORDER BY count(*) DESC")

    times = [time for time, in truth.rows("SELECT elapsed_ns FROM everything ORDER BY 1")] or [0]
    start, end = times[len(times) // 4], times[-1 - len(times) // 4]
    tid, object_id = commonest("tid") or 1, commonest("object_id") or 1
    filters = [(["--time", f"{start}ns,{end}ns"], f"elapsed_ns >= {start} AND elapsed_ns < {end}"),
               (["--object", f"#{object_id}"], f"object_id = {object_id}"),
               (["--tid", tid, "--time", f"{start}ns,"], f"tid = {tid} AND elapsed_ns >= {start}")]
    function, comm = commonest("own_function") or "absent", commonest("comm") or "absent"
    filters += [(["--function", function], "sample_id IN (SELECT sample_id FROM sampled_frames"
                                           f" WHERE function = '{function}')"),
                (["--comm", comm, "--cpu", "0,2-5"], f"comm = '{comm}' AND cpu IN (0, 2, 3, 4, 5)")]
    if commonest("type"):
        filters.append((["--type", commonest("type")], f"type = '{commonest('type')}'"))
    return filters + [(["--capture", "1,2", "--pid", commonest("pid") or 1],
                       f"capture_id IN (1, 2) AND pid = {commonest('pid') or 1}")]


def check_views(truth, options):
    for view in CHECKS:
        done = run("report", view, "--format", "json", *options)
        check_report(truth, view, json.loads(done.stdout))


def protobuf_fields(data):
    """Yields (number, value), for the two kinds of field that a profile has."""
    stream = io.BytesIO(data)

    def varint():
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + (varint() << 7)

    while stream.tell() < len(data):
        key = varint()
        yield key >> 3, stream.read(varint()) if key & 7 == 2 else varint()


def check_exports(truth, options):
    table = csv.DictReader(io.StringIO(run("export", "--format", "csv", *options).stdout))
    assert sorted((int(row["sample_id"]), row["field"]) for row in table) == truth.rows(
        "SELECT sample_id, coalesce(field, '') FROM samples"
        " WHERE sample_id IN (SELECT sample_id FROM chosen) ORDER BY 1")

    truth.db.create_function("label", 1, {
        row["object_id"]: row["object_label"] for row in json.loads(
            run("report", "--format", "json", *options).stdout)["rows"]}.get)
    done, folded = run("export", "--format", "folded", *options), Counter()
    for line in done.stdout.splitlines():
        leaf = re.search(r";(\[(global|heap|stack|tls|file|anon|kernel)\] .*)? ?\d+$", line)
        folded[line.rsplit(" ", 1)[0][leaf.start(1):] if leaf and leaf[1] else None] += int(
            line.rsplit(" ", 1)[1])
    amount = "total(cost)" if "the counts are" in done.stderr else "count(*)"
    assert folded == {leaf: close(value) for leaf, value in truth.group().select(
        "'[' || object_kind || '] ' || replace(label(object_id), ';', ',')"
        f" || coalesce(';' || replace(type || '.' || field, ';', ','), ''), {amount}",
        "GROUP BY 1") if value}

    run("export", "--format", "pprof", "-o", "profile.gz", *options)
    values = [[value for number, value in protobuf_fields(sample) if number == 2]
              for kind, sample in protobuf_fields(gzip.decompress(Path("profile.gz").read_bytes()))
              if kind == 2]
    assert sum(pair[0] for pair in values) == truth.group().value("count(*)")
    assert sum(pair[-1] for pair in values) == close(truth.group().value("total(cost)"))


def report_of(sheet):
    """A sheet of the page in the form of a report's JSON."""
    report = {}
    for table in sheet["tables"]:
        rows = Rows({column[0]: cell["v"] if type(cell) is dict and "t" in cell else cell
                     for column, cell in zip(table["columns"], cells)} for cells in table["rows"])
        rows.is_cut = table["more"] > 0
        is_single = table["key"] in ("capture", "type", "slices")
        report[table["key"]] = next(iter(rows), None) if is_single else rows
    return report


def check_heat(group, heat, undrawn):
    cells = heat["samples"] if heat else []
    assert sum(cells) + undrawn == group.value("count(*)")
    assert undrawn <= group.value("total(addr_quality = 'nearby' OR object_offset ISNULL)")
    if heat:
        offset, time = heat["offset"], heat["time"]
        true = Counter(dict(group.select(
            f"(object_offset - {offset['start']}) / {offset['step']} * {len(time['labels'])}"
            f" + (elapsed_ns - {time['start']}) / {time['step']}, count(*)", "GROUP BY 1")))
        for axis in (offset, time):
            assert len(set(axis["labels"])) == len(axis["labels"]) and axis["ticks"]
        assert all(count <= true[cell] for cell, count in enumerate(cells))


def check_histogram(group, histogram):
    shares = histogram["shares"] if histogram else []
    periods = Counter()
    for cycles, period in group.where("counted AND weight > 0 AND op IS NOT 'store'").select(
            "weight, total(period)", "GROUP BY 1") if group.truth.is_latency else []:
        periods[int(2 * math.log2(cycles))] += period
    assert {bucket: share for bucket, share in enumerate(shares) if share} == {
        bucket: close(period / sum(periods.values())) for bucket, period in periods.items()}


def check_page(truth, options, detailed=3):
    page = run("html", "-o", "-", *options).stdout
    data = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])
    for view, sheet in data["views"].items():
        check_report(truth, view, report_of(sheet))
    check_histogram(truth.group(), data["plots"]["latency"])
    for object_id, plot in data["plots"]["objects"].items():
        group = truth.group("object_id = ?", int(object_id))
        check_heat(group, plot["heat"], plot["undrawn"])
        check_histogram(group, plot["latency"])
    for object_id, sheets in list(data["details"].items())[:detailed]:
        with truth.narrowed(f"object_id = {object_id}"):
            for view, sheet in sheets.items():
                check_report(truth, view, report_of(sheet))


def check_capture(capture, thorough, dice):
    path = "old.db" if Path("old.db").exists() else capture.path
    default = capture.report()["capture"]["metric"]
    refusal = run("report", "-i", path, "--metric", "?", status=1).stderr
    others = sorted(set(refusal.strip().split("it has: ")[1].split(", ")) - {default})
    with Truth(capture, default) as truth:
        filters = filters_for(truth)
        for check in (check_views, check_exports, check_page):
            check(truth, ["-i", path])
        for options, condition in filters if thorough else [dice.choice(filters)]:
            truth.choose(condition)
            check_views(truth, ["-i", path, *options])
        for check in (check_exports, check_page) if thorough else ():
            options, condition = dice.choice(filters)
            truth.choose(condition)
            check(truth, ["-i", path, *options])
    for metric in others if thorough else dice.sample(others, min(1, len(others))):
        with Truth(capture, metric) as truth:
            check_views(truth, ["-i", path, "--metric", metric])


def test_every_view_has_a_check():
    assert set(view_names()) == set(CHECKS)


@pytest.mark.parametrize("name", CAPTURES)
def test_figures_follow_from_the_samples(name):
    check_capture(CAPTURES[name](), name in THOROUGH, random.Random(name))
