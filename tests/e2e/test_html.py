"""`loadstone html`, and its page in a real browser."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from browser import launched
from harness import compile_program, record, run, shared, workload

HOSTILE = ("</script><script>window.hit=1</script><img src=x onerror='window.hit=1'>"
           "<!--<script>{{nonce}}\"'\\&amp;\u2028")
CHOICES = "tr.choice button"


@pytest.fixture(scope="module")
def browser():
    with launched() as running:
        yield running


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("html") / "subject.db"
    return record("--source", "faults", "--", workload("page_subject"), output=path).path


def show(browser, capture, *options):
    """Opens the capture's page and its first objects, none of which may raise a problem."""
    run("html", "-i", capture, "-o", "page.html", *options)
    page = Path("page.html")
    browser.open(page)
    browser.each("tr.choice:nth-child(-n+8)", "it.click()")
    browser.each("tr.choice:first-child", "it.click()")
    assert browser.problems() == []
    assert browser.value("document.body.dataset.drawn") == "true"
    assert browser.requests() == [page.resolve().as_uri()]
    text = browser.value("document.querySelector('main').innerText")
    assert not {"undefined", "NaN", "null", "[object"} & set(text.split())
    return page


def test_the_page_has_the_account_of_all_cpu_time(browser):
    capture = record("--", compile_program("mix", "account/mix.c"), 30, 30, 60)
    show(browser, capture.path)
    widths = browser.each(".bar-of-parts i", "[it.className, parseFloat(it.style.width) / 100]")
    assert dict(widths) == pytest.approx(
        {row["part"]: row["share"] for row in capture.report()["account"]}, abs=1e-3)
    assert browser.each(".account dt") == ["data", "arithmetic", "spinning", "kernel", "unknown"]


def altered(capture, script):
    shutil.copy(capture, "altered.db")
    with contextlib.closing(sqlite3.connect("altered.db")) as db:
        db.create_function("hostile", 0, lambda: HOSTILE)
        db.executescript(script)
    return "altered.db"


def heat_rows_in_time_order(browser):
    cells = browser.each(".heat rect:not(.cursor)", "[it.x.baseVal.value, it.y.baseVal.value]")
    return [row for _, row in sorted(cells)]


def test_an_object_has_its_map_layout_code_and_stack(browser, capture):
    show(browser, capture)
    assert browser.each(".object h2") == ["forwards"]
    rows = heat_rows_in_time_order(browser)
    assert rows == sorted(rows) and len(set(rows)) >= 8
    assert browser.each(".line .h9") == ["value100%"]
    assert "4 B at offset 4" in browser.each(".line .hole", "it.title")[0]
    assert "page_subject.c:" in browser.each(".object")[0]

    browser.each("tr.choice:nth-child(2)", "it.click()")
    rows = heat_rows_in_time_order(browser)
    assert sum(rows[:len(rows) // 2]) > sum(rows[len(rows) // 2:])
    assert browser.each(".object .panel:last-child h3") == ["Allocated at"]
    assert {"buffer_create", "main"} <= set(browser.each(".object .panel:last-child td"))
    assert browser.each(".matrix") and browser.each(".stacked path")
    assert not browser.each(".histogram, #latency")


def test_a_view_that_the_scripts_do_not_know_gets_a_section(browser, capture):
    page = show(browser, capture)
    known = browser.each("nav a")
    text = page.read_text()
    sheets = json.loads(re.search(r'id="data">(.*?)</script>', text, re.S)[1])["views"]
    offered = re.findall(r"^  (?!loadstone)([a-z]+) ", run("report", "--help").stdout, re.M)
    assert set(sheets) == set(offered) - {"annotate", "callers", "captures", "fields", "layout"}

    page.write_text(text.replace('"views":{', '"views":{"novel":%s,' % json.dumps(sheets["code"])))
    browser.open(page)
    assert set(browser.each("nav a")) == {*known, "Novel"}
    assert browser.each("#novel td") == browser.each("#code td") != []
    assert browser.problems() == []


def test_the_keyboard_sorts_chooses_and_reads(browser, capture):
    show(browser, capture)
    first, second = browser.each(CHOICES)[:2]
    browser.each("input", "it.focus()")
    while browser.value("document.activeElement.textContent") != "variable":
        browser.press("Tab")
    browser.press("Tab")
    assert browser.value("document.activeElement.textContent") == first
    browser.press("ArrowDown")
    assert browser.each(".object h2") == browser.each("[aria-current=true] button") == [second]

    browser.each(".heat", "it.focus()")
    browser.press("ArrowRight")
    assert " in bytes 0 to " in browser.each(".readout")[0]

    browser.each(".explorer > :first-child th:first-child button", "it.focus()")
    browser.press("Enter")
    browser.press("Enter")
    assert browser.each("th[aria-sort]", "it.getAttribute('aria-sort')") == ["ascending"]
    assert browser.each(CHOICES)[0] != first

    browser.each("input", "it.focus()")
    browser.call("Input.insertText", text="struct RECORD")
    assert browser.each(CHOICES) == ["forwards"]
    assert browser.problems() == []


def test_a_wide_struct_keeps_its_hot_field_under_its_own_cache_line(browser, capture):
    show(browser, altered(capture, """
        UPDATE field_rows SET offset = 4000 WHERE name = 'value';
        WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300)
        INSERT INTO field_rows (type_id, name, offset, size, member, member_offset, member_size,
                                movable)
        SELECT type_id, 'cold' || i, 8 * i, 8, 'cold' || i, 8 * i, 8, 1
        FROM n, field_rows WHERE name = 'value';
    """))
    assert browser.each(".line .h9") == ["value100%"]
    assert "coldest fields are left out" in browser.each(".object")[0]
    fields = ".object details > .table"
    browser.each(f"{fields} .more", "it.click()")
    assert browser.each(f"{fields} tr.heading")[-1].startswith("cache line 62")
    browser.each(f"{fields} th button", "it.textContent === 'share' && it.click()")
    assert browser.each(f"{fields} tr.heading") == []
    assert {"value", "62"} <= set(browser.each(f"{fields} tbody tr:first-child td"))


def test_a_heat_map_says_what_it_leaves_out(browser, capture):
    show(browser, altered(capture, "UPDATE instructions SET index_lost = 1"))
    assert not browser.each(".heat")
    assert "heat map leaves out 4,096 of 4,096 samples" in browser.each(".object")[0]


def test_it_follows_light_and_dark(browser, capture):
    show(browser, capture)
    red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert browser.value(red) > 200
    browser.prefer("dark")
    assert browser.value(red) < 50


def test_hostile_names_stay_text(browser, capture):
    page = show(browser, altered(capture, """
        UPDATE object_rows SET name = hostile() || id, function = hostile(), file = hostile(),
                               variable = iif(variable = 'forwards', hostile(), NULL),
                               source_text = hostile(), distinction = hostile();
        UPDATE types SET name = hostile();
        UPDATE field_rows SET name = hostile() || CAST(x'ff1b' AS TEXT), type_name = hostile();
        UPDATE instruction_names SET function = hostile(), file = hostile(),
                                     own_function = hostile(), own_file = hostile();
        UPDATE modules SET path = hostile();
        UPDATE tasks SET comm = hostile();
        UPDATE node_rows SET cpus = hostile();
        UPDATE accesses SET mem_node = NULL, node_gap = hostile();
        UPDATE recordings SET command = hostile(), host = hostile(), source_reason = hostile();
        INSERT INTO recording_notes VALUES (1, hostile());
    """))
    assert browser.each("h1") == browser.each(".object h2") == [HOSTILE]
    assert browser.value("window.hit") is None
    assert not browser.each("img") and len(browser.each("script")) == 2
    assert page.read_text().count("</script>") == 2


def test_the_policy_stops_what_is_not_the_pages_own(browser, capture):
    page = show(browser, capture)
    page.write_text(page.read_text().replace("<main>", "<main><script>window.hit=1</script>"))
    browser.open(page)
    assert browser.value("window.hit") is None
    assert "Content Security Policy" in str(browser.problems())


def test_the_page_stays_small(browser, capture):
    """Many objects, threads and lines, whose long names grow sixfold when they are escaped."""
    page = show(browser, altered(capture, """
        CREATE TEMP TABLE numbers AS WITH RECURSIVE n (i) AS (
            SELECT 10000 UNION ALL SELECT i + 1 FROM n LIMIT 600)
        SELECT i, i || replace(hex(zeroblob(1500)), '0', '<') AS name FROM n;
        INSERT INTO object_rows (id, identity, kind, name) SELECT i, i, 'global', name FROM numbers;
        INSERT INTO tasks (id, recording_id, pid, tid, comm) SELECT i, 1, 1, i, name FROM numbers;
        INSERT INTO phases SELECT i, i, 1, name FROM numbers;
        INSERT INTO instructions (id, ip, role) SELECT i, i, 'access' FROM numbers;
        INSERT INTO instruction_names (instruction_id, function, file, line, in_library)
        SELECT i, name, name, i, 0 FROM numbers;
        INSERT INTO facts (phase_id, access_id, instruction_id, object_id, samples, period, latency,
                           min_offset, max_offset, stride, first_ns, last_ns)
        SELECT a.i, 1, a.i, iif(b.i % 2, a.i, 10000 + (a.i + b.i) % 60), 5000, 5000, 0, 0, 1 << 40,
               1, 0, 1000000
        FROM numbers a, numbers b WHERE b.i < 10004;
    """))
    assert page.stat().st_size < 5_000_000
    assert "The page leaves out" in browser.each("#objects")[0]


def test_latencies_and_nodes_of_a_real_capture(browser):
    run("import", shared("captures/memory/skylake-sp-2node-ldlat64.data"), "-o", "real.db")
    show(browser, "real.db")
    heights = browser.each("#latency .histogram rect", "Number(it.getAttribute('height'))")
    assert sum(heights) == pytest.approx(1, abs=0.01)
    assert browser.each(".object .histogram")
    assert "CPUs of 1" in browser.each("#numa .matrix th")


def test_a_finding_leads_to_its_object(browser):
    run("import", shared("captures/memory/coffeelake-c2c-false-sharing.data"), "-o", "real.db")
    show(browser, "real.db")
    browser.each("tr.choice:nth-child(3)", "it.click()")
    browser.each(".finding:first-child button", "it.click()")
    assert browser.each(".finding:first-child .badge") == ["false sharing"]
    assert browser.each(".object h2") == browser.each(".finding:first-child button")
    assert "0x643765f2a280" in browser.each("#sharing td")


def test_a_page_without_samples(browser, capture):
    show(browser, capture, "--pid", "1")
    assert "No sample is in a known object." in browser.each("#objects p")


def test_the_file_is_private_and_follows_no_link(capture):
    run("html", "-i", capture, "-o", "page.html")
    assert os.stat("page.html").st_mode & 0o777 == 0o600
    Path("precious").write_text("kept")
    os.symlink("precious", "planted.html")
    assert "link" in run("html", "-i", capture, "-o", "planted.html", status=1).stderr
    assert Path("precious").read_text() == "kept"
    run("html", "-i", capture, "-o", capture, status=1)
    run("html", "-i", "precious", "-o", "other.html", status=1)
    assert not Path("other.html").exists()
    assert "-o PAGE" in run("html", "-i", capture, status=2).stderr
    assert run("html", "-i", capture, "-o", "-").stdout.startswith("<!DOCTYPE html>")
