"""`loadstone html`, and its page in a real browser."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
from pathlib import Path
from urllib.parse import urlencode

import pytest

from browser import launched
from harness import compile_program, record, run, shared, wait_until, workload
from made_up import A, FILES, LOAD_L1, LOAD_RAM, LOADS, capture_of, edit

HOSTILE = ("</script><script>window.hit=1</script><img src=x onerror='window.hit=1'>"
           "<!--<script>{{nonce}}\"'\\&amp;\u2028")
CHOICES = "tr.choice a"
CHOSEN = "document.querySelector('.object h2')?.textContent"
ODD = "a&b=c #d?%41+/é <i>"
LONG = "std::vector<" + "pair<first_of_them, second_of_them>, " * 30
WIDTHS = [390, 900, 1280]


@pytest.fixture(scope="module")
def browser():
    with launched() as running:
        yield running


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("html") / "subject.db"
    return record("--source", "faults", "--", workload("page_subject"), output=path).path


def page_of(capture):
    page = Path(capture).with_suffix(".html")
    run("html", "-i", capture, "-o", page)
    return page


@pytest.fixture(scope="module")
def page(capture):
    return page_of(capture)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """33 objects with latencies, each hotter than the next. The last has one sample."""
    samples = [(LOADS, 100 + step / 1e4, A * (n + 1) + 0xff000 + 8 * (step % 4),
                dict(weight=100, data_src=LOAD_RAM if step % 4 else LOAD_L1, ip=0x401000 + n % 3))
               for n in range(len(FILES)) for step in range(200 if n == 0 else len(FILES) - n)]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("many"))
        made = capture_of([LOADS], samples, output=Path("many.db").resolve())
    for name, change in (("/data/b", f"variable = '{ODD}', kind = 'global'"),
                         ("/data/c", "variable = 'twin'"), ("/data/other0", "variable = 'twin'"),
                         ("/data/other1", f"variable = '{LONG}x>'"),
                         ("/data/other2", f"variable = '{LONG}y>'"),
                         ("/data/other3", "variable = 'configuration.nuclide_grid'")):
        edit(made, f"UPDATE object_rows SET {change} WHERE name = ?", name)
    return made


@pytest.fixture(scope="module")
def crowded(many):
    return page_of(many.path)


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    program = compile_program(tmp_path_factory.mktemp("timed") / "structs", "layout/structs.c")
    return record("--source", "timer", "-F", 4000, "--", program, "awkward", output=f"{program}.db")


def look_over(browser, page):
    """Opens the page and its first objects, none of which may raise a problem."""
    browser.open(page)
    browser.each("tr.choice:nth-child(-n+8)", "it.click()")
    browser.each("tr.choice:first-child", "it.click()")
    assert browser.problems() == []
    assert browser.value("document.body.dataset.drawn") == "true"
    assert browser.requests() == [page.resolve().as_uri()]
    text = browser.value("document.querySelector('main').innerText")
    assert not {"undefined", "NaN", "null", "[object", "true", "false"} & set(
        re.sub(r"(true|false|true and false) sharing", "", text).split())
    assert not re.search(r"(?<![\d,.])1 (samples|bytes|cycles|fields)", text)
    return page


def show(browser, capture, *options):
    run("html", "-i", capture, "-o", "page.html", *options)
    return look_over(browser, Path("page.html"))


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(), re.S)[1])


def link_to(name):
    return "#objects?" + urlencode({"object": name})


def figures(browser, where=".object"):
    return dict(browser.each(f"{where} .figures div", "[...it.children].map(it => it.textContent)"))


def words_of(browser, rows):
    return browser.each(rows, "[...it.cells].map(it => it.textContent).join(' ').split(/\\s+/)"
                              ".filter(Boolean)")


def is_in_view(browser, selector):
    """Whether its top is in the window, and not under the header."""
    return browser.value(f"""(top => top >= document.querySelector('header').offsetHeight
        && top < innerHeight - 20)(document.querySelector({selector!r}).getBoundingClientRect().top)
    """)


def test_the_account_findings_and_declarations_are_the_reports(browser, timed):
    look_over(browser, page_of(timed.path))
    report = timed.report()
    widths = browser.each(".bar-of-parts i", "[it.className, parseFloat(it.style.width) / 100]")
    assert dict(widths) == pytest.approx(
        {row["part"]: row["share"] for row in report["account"]}, abs=1e-3)
    assert browser.each(".account p")[0] in timed.text().splitlines()
    assert browser.each(".finding .badge") == [row["kind"] for row in report["findings"]]
    assert not browser.each("#latency") and "p50" not in figures(browser)
    assert figures(browser)["pattern"].startswith(report["rows"][0]["pattern"])
    assert words_of(browser, "#patterns tbody tr")[0][:2] == (
        timed.text("patterns").split("working set")[1].splitlines()[1].split()[:2])

    declaration = timed.report("layout")["type"]["declaration"]
    assert declaration.startswith("struct awkward {\n")
    assert declaration in browser.each(".finding pre")
    assert declaration in browser.each(".object .panel:has(.lines) pre")
    browser.call("Browser.grantPermissions",
                 permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
    browser.click(".finding pre:not(.command) + button")
    browser.wait_for("document.activeElement.textContent", "Copied")
    assert browser.value("navigator.clipboard.readText()") == declaration


def test_source_lines_and_callers_are_the_reports(browser):
    program = compile_program("paths", "call_paths.c",
                              flags=["-O2", "-g", "-fno-optimize-sibling-calls"])
    capture = record("--source", "faults", "--call-graph", "dwarf", "--", program)
    label = capture.report("objects", "--object", "entries")["rows"][0]["object_label"]
    browser.open(page_of(capture.path), link_to(label))
    tree = capture.text("callers", "--object", label).split("mostly at")[1].splitlines()[1:]
    shown = [" ".join(row) for row in words_of(browser, ".object tr:has(td.roomy)")]
    assert shown == [" ".join(line.split()[:1] + line.split()[2:]) for line in tree if "%" in line]
    assert "- repair call_paths.c:59" in " ".join(shown) and browser.each("#callers td a")

    browser.click(".object a[href='#source?function=mark']")
    listing = ".listing:focus[open]"
    assert is_in_view(browser, listing)
    lines = capture.report("annotate", "mark")["rows"]
    assert [it.strip() for it in browser.each(f"{listing} td.roomy")] == [
        row["source"].strip() for row in lines]
    assert browser.each(f"{listing} .sampled td:first-child") == [
        f"{row['share']:.1%}" for row in lines if row["samples"]]
    browser.click(f"{listing} .sampled a")
    assert is_in_view(browser, ".object h2") and browser.problems() == []


def test_the_callers_of_a_large_capture_are_estimated():
    capture = record("--source", "faults", "-g", "--", workload("page_subject"))
    with contextlib.closing(sqlite3.connect(capture.path)) as db, db:
        columns = ", ".join(name for _, name, *_ in db.execute("PRAGMA table_info(sample_rows)")
                            if name != "id")
        db.execute(f"INSERT INTO sample_rows ({columns}) SELECT {columns}"
                   " FROM sample_rows, (SELECT 1 FROM sample_rows LIMIT 19)")
        db.execute("UPDATE facts SET samples = 20 * samples, period = 20 * period")
    table, = data_of(page_of(capture.path))["views"]["callers"]["tables"]
    assert "estimated from 50,000" in table["notes"][0]
    shown = dict(zip((column[0] for column in table["columns"]), table["rows"][0]))
    exact = capture.report("objects")["rows"][0]
    assert shown["object_label"] == exact["object_label"] == "forwards"
    for key in ("share", "samples"):
        assert shown[key]["v"] == pytest.approx(exact[key], rel=0.01)


def test_figures_are_written_as_on_a_terminal(browser, many, crowded):
    look_over(browser, crowded)
    printed = [line.split() for line in many.text("latency").splitlines() if "/data/a" in line]
    assert words_of(browser, "#latency tbody tr")[:1] == printed
    titles = browser.each("#latency .panel:nth-of-type(2) th:not(.unused)")
    first = figures(browser)
    assert [first[title] for title in titles[4:]] == printed[0][4:] and first["RAM"] == "75%"
    listed, = (line for line in many.text("objects").splitlines() if "/data/a" in line)
    assert listed.split()[:2] == first["share"].split() and f" {first['size']} " in listed
    assert first["hottest field"] == "+0xff000 (25%)"
    assert browser.each(".object td[data-title=offset]")[:2] == ["+0xff000", "+0xff008"]


def test_a_link_opens_its_object(browser, many, crowded):
    browser.open(crowded)
    ids = [str(row["object_id"]) for row in many.report("objects")["rows"]]
    links = browser.each(CHOICES, "it.hash")
    assert len(set(links)) == len(ids) == len(FILES) and links[1] == link_to(ODD)
    current = "document.querySelector('tr[aria-current=true]')?.dataset.id"
    for row in range(6):  # the odd name, the twins, and two that the page cuts to the same text
        browser.value(f"location.hash = {links[row]!r}")
        browser.wait_for(current, ids[row])
    browser.open(crowded, links[-1])
    assert browser.value(CHOSEN) == FILES[-1]
    assert is_in_view(browser, ".object h2") and is_in_view(browser, "tr[aria-current=true]")

    browser.value(f"location.hash = {link_to('twin')!r}")
    browser.wait_for(current, None)
    assert browser.each(".object a", "it.hash") == links[2:4]
    browser.value("location.hash = '#objects?object=%3Cb%3Enone%'")
    browser.wait_for("document.querySelector('.object').textContent",
                     "This page has no object named “<b>none%”.")
    assert browser.problems() == []


def test_reload_back_and_forward_keep_what_was_chosen(browser, crowded):
    browser.open(crowded)
    browser.click("input")
    browser.type("other2")
    for _ in range(2):
        browser.click(".explorer th:first-child button")
    listed = browser.each(CHOICES)
    assert listed[:2] == ["/data/other29", "/data/other28"]
    browser.click("tr.choice:nth-child(2) td")
    browser.click("nav a[href='#code']")
    browser.reload()
    assert browser.value("location.hash") == (
        "#code?object=%2Fdata%2Fother28&filter=other2&sort=share")
    assert (browser.value(CHOSEN), browser.each(CHOICES)) == (listed[1], listed)
    assert browser.each("input", "it.value") == ["other2"]
    wait_until(lambda: is_in_view(browser, "#code h2"))

    browser.click("#code td a")
    assert browser.value(CHOSEN) == "/data/a"
    for steps, name in ((-1, listed[1]), (-2, "/data/a"), (1, listed[1])):
        browser.value(f"history.go({steps})")
        browser.wait_for(CHOSEN, name)
    assert browser.each(CHOICES) == listed and browser.problems() == []


def test_the_filter_and_the_arrows(browser, crowded):
    browser.open(crowded, "#objects?sort=share")
    browser.click("input")
    for text, count in ((" FILE  other1 ", 11), ("nothing", 0), ("global ", 1)):
        browser.each("input", "it.select()")
        browser.type(text)
        assert len(browser.each(CHOICES)) == count
        assert browser.each(CHOICES)[:1] == {11: ["/data/other19"], 0: [], 1: [ODD]}[count]
        assert ("No object matches." in browser.each(".explorer", "it.innerText")[0]) == (not count)
        browser.press("Enter")
        assert browser.value(CHOSEN) == (ODD if count == 1 else "/data/a")

    browser.open(crowded)
    browser.each("tr.choice:nth-child(23) a", "it.focus()")
    for _ in range(4):
        browser.press("ArrowDown")
    browser.press("ArrowUp")
    assert browser.value(CHOSEN) == browser.value("document.activeElement.textContent") == FILES[25]
    browser.wait_for("location.hash", link_to(FILES[25]))


@pytest.mark.parametrize("width", WIDTHS)
def test_it_can_be_read_at_any_width(browser, crowded, width):
    browser.open(crowded, width=width)
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    assert not any(browser.each(".table .scroll:not(details:not([open]) *)",
                                "it.scrollWidth > it.clientWidth"))
    cut = browser.each("td .words", "(it.scrollWidth > it.clientWidth"
                                    " || it.scrollHeight > it.clientHeight + 1) && it.textContent")
    assert {name[:12] for name in cut if name} <= {LONG[:12]}
    assert browser.each("tr.choice:nth-child(7) a", "it.getClientRects().length") == [1]
    for rows in browser.each(".table tbody", "[...it.querySelectorAll('tr:has([data-title])')]"
                             ".map(row => [...row.cells].map(cell => cell.childNodes.length))"):
        assert all(any(column) for column in zip(*rows))
    assert set(browser.each("a", "getComputedStyle(it).textDecorationLine")) == {"underline"}

    browser.click("tr.choice:nth-child(20) a")
    assert browser.value(CHOSEN) == FILES[19] and is_in_view(browser, ".object h2")
    for section in browser.each("nav a", "it.hash"):
        browser.each(f"nav a[href='{section}']", "it.click()")
        assert is_in_view(browser, f"{section} h2"), section


def test_what_is_left_out_can_be_opened(browser, crowded):
    browser.open(crowded, width=390)
    headers = ".explorer > :first-child th:not(.unused, [hidden])"
    assert "kind" not in browser.each(headers)
    browser.click(".explorer .all-columns")
    assert "kind" in browser.each(headers)
    assert browser.each("#timeline summary") == [f"and {len(FILES) - 7} more"]
    browser.click("#timeline summary")
    assert FILES[7] in browser.each("#timeline details", "it.innerText")[0]
    browser.click("#code summary")
    assert len(browser.each("#code details[open] a")) == len(FILES) // 3 - 1


def test_heat_maps_have_axes_that_tell_and_a_tap_reads_them(browser, crowded):
    """The samples are in 20 ms, long after the start, and in 32 bytes, far into their object."""
    browser.open(crowded, width=390)
    assert browser.each(".object .down span")[:2] == ["+0xff000", "+0xff008"]
    times = browser.each(".heat + .across span")
    assert len(set(times)) == len(times) > 2
    assert all(re.fullmatch(r"100\.\d+ s", it) for it in times)
    browser.tap(".heat rect")
    wait_until(lambda: "A cell" not in browser.each(".readout")[0])
    assert re.fullmatch(r"\d samples in the 4 B from \+0xff000, in the 500 us from 100\.\d+ s",
                        browser.each(".readout")[0])

    browser.each("tr.choice:last-child", "it.click()")
    whole, cell = browser.each(".heat, .heat rect:not(.cursor)",
                               "(box => box.width * box.height)(it.getBoundingClientRect())")
    assert 20 * cell < whole and cell < 500
    browser.tap(".heat rect")
    wait_until(lambda: browser.each(".readout")[0].startswith("1 sample in"))


def altered(capture, script):
    shutil.copy(capture, "altered.db")
    with contextlib.closing(sqlite3.connect("altered.db")) as db:
        db.create_function("hostile", 0, lambda: HOSTILE)
        db.executescript(script)
    return "altered.db"


def heat_rows_in_time_order(browser):
    cells = browser.each(".heat rect:not(.cursor)", "[it.x.baseVal.value, it.y.baseVal.value]")
    return [row for _, row in sorted(cells)]


def test_an_object_has_its_map_layout_code_and_stack(browser, page):
    look_over(browser, page)
    assert browser.each(".object h2") == ["forwards"]
    rows = heat_rows_in_time_order(browser)
    assert rows == sorted(rows) and len(set(rows)) >= 8
    assert browser.each(".line .h9") == ["value100.0%"]
    assert "4 bytes at offset 4" in browser.each(".line .hole", "it.title")[0]
    assert "page_subject.c:" in browser.each(".object")[0]

    browser.each("tr.choice:nth-child(2)", "it.click()")
    rows = heat_rows_in_time_order(browser)
    assert sum(rows[:len(rows) // 2]) > sum(rows[len(rows) // 2:])
    assert browser.each(".object .panel:last-child h3") == ["Allocated at"]
    assert {"buffer_create", "main"} <= set(browser.each(".object .panel:last-child td"))
    assert browser.each(".matrix") and browser.each(".stacked path")
    assert not browser.each(".histogram, #latency")


def test_a_view_that_the_scripts_do_not_know_gets_a_section(browser, page):
    browser.open(page)
    known = browser.each("nav a")
    text = page.read_text()
    sheets = data_of(page)["views"]
    offered = re.findall(r"^  (?!loadstone)([a-z]+) ", run("report", "--help").stdout, re.M)
    assert set(sheets) == set(offered) - {"annotate", "captures", "fields", "layout"}

    novel = Path("novel.html")
    novel.write_text(text.replace('"views":{', '"views":{"novel":%s,' % json.dumps(sheets["code"])))
    browser.open(novel)
    assert set(browser.each("nav a")) == {*known, "Novel"}
    assert browser.each("#novel td") == browser.each("#code td") != []
    assert browser.problems() == []


def test_the_keyboard_sorts_chooses_and_reads(browser, page):
    browser.open(page)
    first, second = browser.each(CHOICES)[:2]
    browser.each("input", "it.focus()")
    headers = browser.each(".explorer > :first-child th:not(.unused, [hidden]) button")
    for _ in range(len(headers) + 1):
        browser.press("Tab")
    assert browser.value("document.activeElement.textContent") == first
    browser.press("ArrowDown")
    assert browser.each(".object h2") == browser.each("tr[aria-current=true] a") == [second]

    browser.each(".heat", "it.focus()")
    browser.press("ArrowRight")
    assert " from +0x0, " in browser.each(".readout")[0]

    browser.each(".explorer > :first-child th:first-child button", "it.focus()")
    browser.press("Enter")
    browser.press("Enter")
    assert browser.each("th[aria-sort]", "it.getAttribute('aria-sort')") == ["ascending"]
    assert browser.each(CHOICES)[0] != first

    browser.each("input", "it.focus()")
    browser.type("struct RECORD")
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
    assert browser.each(".line .h9") == ["value100.0%"]
    assert "leaves out the coldest" in browser.each(".object")[0]
    fields = ".object details > .table"
    browser.each(f"{fields} .more", "it.click()")
    assert browser.each(f"{fields} tr.heading")[-1].startswith("cache line 62")
    browser.each(f"{fields} th button", "it.textContent === 'share' && it.click()")
    assert browser.each(f"{fields} tr.heading") == []
    assert {"value", "62"} <= set(browser.each(f"{fields} tbody tr:first-child td"))


def test_no_line_of_a_long_field_looks_hot(browser, capture):
    show(browser, altered(capture, """
        UPDATE types SET size = 8192 WHERE id IN (SELECT type_id FROM field_rows
                                                  WHERE name = 'value');
        UPDATE field_rows SET offset = 640, size = 6400 WHERE name = 'value';
    """))
    assert browser.each(".line .h9") == browser.each(".spread .h9") == ["value100.0%"]
    assert browser.each(".lines span:has(+ .spread)") == ["in 10–109"]


def test_a_heat_map_says_what_it_leaves_out(browser, capture):
    show(browser, altered(capture, "UPDATE instructions SET index_lost = 1"))
    assert not browser.each(".heat")
    assert "heat map leaves out 4,096 of 4,096 samples" in browser.each(".object")[0]


def test_it_follows_light_and_dark(browser, page):
    browser.open(page)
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


def test_the_policy_stops_what_is_not_the_pages_own(browser, page):
    planted = Path("planted.html")
    planted.write_text(page.read_text().replace("<main>", "<main><script>window.hit=1</script>"))
    browser.open(planted)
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
    browser.open(page, link_to("colder"))
    assert "--object NAME" in browser.each(".object")[0]


def test_latencies_and_nodes_of_a_real_capture(browser):
    run("import", shared("captures/memory/skylake-sp-2node-ldlat64.data"), "-o", "real.db")
    show(browser, "real.db")
    heights = browser.each("#latency .histogram rect", "Number(it.getAttribute('height'))")
    assert sum(heights) == pytest.approx(1, abs=0.01)
    assert browser.each(".object .histogram")
    assert "CPUs of 1" in browser.each("#numa .matrix th")
    assert browser.value(CHOSEN) == "[kernel]"
    assert {label[:6] for label in browser.each(".down:has(+ .heat) span")} == {"0xffff"}


def test_a_finding_leads_to_its_object(browser):
    run("import", shared("captures/memory/coffeelake-c2c-false-sharing.data"), "-o", "real.db")
    show(browser, "real.db")
    browser.each("tr.choice:nth-child(3)", "it.click()")
    browser.each(".finding:first-child .title a", "it.click()")
    assert browser.each(".finding:first-child .badge") == ["false sharing"]
    assert browser.each(".object h2") == browser.each(".finding:first-child .title a")
    assert "0x643765f2a280" in browser.each("#sharing td")
    assert browser.each("#sharing td.alert") == ["true and false sharing", "true sharing"]
    assert browser.each("#sharing summary") == ["and 6 more"]
    browser.click("#sharing summary")
    assert [line[:4] for line in browser.each("#sharing details[open] p")] == ["byte"] * 6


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
