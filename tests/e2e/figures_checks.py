"""For each table of each view, how its rows follow from the samples. See test_figures.py."""

from collections import Counter

from figures_truth import FIGURES, PLACE, close

TRUE_ADDRESS = "addr_quality IN ('exact', 'derived')"
MEMORY_NODE = f"iif({TRUE_ADDRESS}, mem_node, NULL)"
MEMBER = "type || coalesce('.' || field, '')"
REMOTE_SHARE = ("avg(cpu_node != mem_node) FILTER (WHERE capture_id IN"
                " (SELECT capture_id FROM nodes GROUP BY 1 HAVING count(*) > 1))")
LEVELS = {"l1": "level IN ('L0', 'L1')", "lfb": "level = 'LFB'", "l2": "level = 'L2'",
          "l3": "level = 'L3'", "ram": "level = 'RAM'", "remote_level": "level LIKE 'remote%'"}


class Rows(list):
    """A table's rows. The page may cut them, and then says so."""
    is_cut = False


def covers(rows, group):
    """Since each row agrees with its own samples, equal sums mean that none is missing."""
    total, wanted = sum(row["samples"] for row in rows), group.value("count(*)")
    assert total < wanted + 1 if rows.is_cut else total == wanted


def is_ranked(rows):
    shares = [row["share"] for row in rows]
    assert shares == sorted(shares, reverse=True)


def member_of(row):
    return row["type"] and row["type"] + (f".{row['field']}" if row["field"] else "")


def at_offset(group, offset, stride):
    if stride:
        return group.where("type ISNULL AND object_offset % ? = ?", stride, offset)
    return group.where("type ISNULL AND object_offset = ? AND addr_quality != 'nearby'", offset)


def of_line(truth, row):
    """A row is the author's own line, or else the innermost. Some of it has its innermost frame."""
    if not (row["function"] or row["line"]):
        return None  # told apart by offsets in the file, which `samples` does not have
    lead = {f"lead_{key}": row[f"own_{key}" if row["own_function"] or row["own_file"] else key]
            for key in PLACE}
    group = truth.same(lead | row, *lead, "module")
    assert tuple(row[key] for key in PLACE) in group.select("DISTINCT function, file, line")
    return group


def mostly_from(group, row):
    for name, column in ((row["function"], "function"), (row["own_function"], "lead_function")):
        parts = group.parts(column)
        if name or column == "function":
            assert parts[name] == close(max(parts.values())), row


def capture(truth, row, _):
    truth.group().agrees(row, leave=FIGURES, chosen_samples="count(*)", addressed="count(addr)",
                         resolved="count(object) + total(hidden)", typed="count(type)",
                         cost="total(cost)")
    assert row["samples"] == truth.value("SELECT count(*) FROM everything")
    assert row["lost"] == truth.value("SELECT sum(lost) FROM captures")
    assert row["threads"] == truth.value("SELECT count(*) FROM threads")


def account(truth, rows, _):
    """It is of whole recordings, whatever else the filter chooses."""
    assert sum(row["share"] for row in rows) == close(1.0)
    if truth.metric != "time" or truth.value("SELECT count(*) FROM captures") > 1:
        return
    for row in rows:
        samples, cpu_ns = truth.rows("SELECT count(*), total(period) FROM everything"
                                     " WHERE part = ?", row["part"])[0]
        if row["part"] in ("data", "compute", "spin"):
            assert (row["samples"], row["cpu_ns"] or 0) == (samples, close(cpu_ns)), row


def hottest_place(group, row):
    if row["field"]:
        group.mostly("type || '.' || field", member_of(row), row["field_share"])
    types = group.parts("type")
    if row["type"] and types.get(row["type"], 0) < 0.1:
        assert all(part <= 0.5 for name, part in types.items() if name), (row, types)
    if "hot_offset" not in row or (row["field_share"] or 0) >= 0.1:
        return
    offset, stride = row["hot_offset"], row["hot_offset_stride"]
    single = ("iif(type ISNULL AND addr_quality != 'nearby' AND object_offset >= 0,"
              " object_offset, NULL)")
    counts = dict(group.select(f"{single}, count(*)", "GROUP BY 1"))
    best = max((part for at, part in group.parts(single).items()
                if at is not None and counts[at] >= 3), default=0)
    if offset is None:
        assert best < 0.1001 or group.value("count(field)"), row
        return
    found = at_offset(group, offset, stride)
    weight = "total(cost)" if group.value("total(cost)") else "count(*)"
    part = found.value(weight) / group.value(weight)
    assert part > best - 1e-9, row
    assert "hottest_share" not in row or row["hottest_share"] == close(part)


def objects(truth, rows, _):
    for row in rows:
        group = truth.same(row, "object_id")
        group.agrees(row, remote_share=REMOTE_SHARE)
        assert not row["samples"] or group.select("DISTINCT object, variable") == [
            (row["object"], row["variable"])]
        hottest_place(group, row)
    covers(rows, truth.group("object NOTNULL"))
    is_ranked(rows)


def offsets(truth, rows, _):
    for row in rows:
        group = at_offset(truth.same(row, "object_id"), row["offset"], row["stride"])
        group.agrees(row)
        mostly_from(group, row)
    is_ranked(rows)


def allocation_stacks(truth, rows, _):
    for row in rows:
        assert truth.rows("SELECT function, line FROM allocation_stacks WHERE object_id = ?"
                          " AND depth = ?", row["object_id"], row["depth"]) == [
                              (row["function"], row["line"])]


def findings(truth, rows, _):
    """What is at stake in an object is no more than all that touches its lines or its type."""
    for row in rows:
        group = truth.group(
            "object_id IS ?1 OR type IS ?2 OR cacheline IN"
            " (SELECT cacheline FROM everything WHERE object_id IS ?1)",
            row["object_id"], row["subject"])
        most = max(group.value(FIGURES["share"]), group.value(FIGURES["store_share"]) or 0)
        # A line's part of the stores may be added to another's part of the loads' cost.
        omits_stores = truth.is_latency or truth.value(
            "SELECT max(counted) FROM everything WHERE op = 'store' AND source = 'pebs'") == 0
        assert 0 < row["share"] <= most * (2 if omits_stores else 1.0002), row


def fields(truth, rows, _):
    namesakes = Counter(map(member_of, rows))
    for row in rows:
        if namesakes[member_of(row)] == 1:
            group = truth.same(row, "type", "field")
            group.agrees(row)
            group.mostly("object_id", row["object_id"], row["object_share"])
            mostly_from(group, row)
    covers(rows, truth.group("type NOTNULL"))
    is_ranked(rows)


def layout_type(truth, row, _):
    if row and row["type"]:
        truth.same(row, "type").agrees(row)


def layout(truth, rows, report):
    for row in rows:
        truth.same(row, "type", "field").agrees(row)
        assert row["cache_line"] == row["offset"] // 64
    if rows:
        sampled = truth.same(report["type"], "type").where("field NOTNULL")
        covers(rows, sampled)
        left_out = [part for field, part in sampled.parts("field").items()
                    if field not in {row["field"] for row in rows}]
        assert max(left_out, default=0) <= min(sampled.parts("field").get(row["field"], 0)
                                               for row in rows) + 1e-9


def proposal(_, rows, report):
    """It has offsets, which test_layout.py holds against the compiler's, and heat."""
    sampled = {row["member"] for row in report["rows"] if row["samples"]}
    for row in rows if not report["rows"].is_cut else []:
        assert (row["heat"] != "cold") == bool(sampled & set(row["member"].split(", ")))


def code(truth, rows, _):
    for row in rows:
        group = of_line(truth, row)
        if not group:
            continue
        group.agrees(row)
        group.mostly("object_id", row["object_id"], row["object_share"])
        assert {it["object_id"]: it["samples"] for it in row["objects"]} == dict(
            group.where("object NOTNULL").select("object_id, count(*)", "GROUP BY 1"))
        if row["type"]:
            group.where("object_id IS ? OR object ISNULL", row["object_id"]).mostly(
                MEMBER, member_of(row))
            assert group.parts(MEMBER)[member_of(row)] >= 0.0999, row
        loads, stores, known, whole = group.select(
            "total(relative_period * (op IN ('load', 'update'))),"
            " total(relative_period * (op IN ('store', 'update'))),"
            " total(relative_period * (op NOTNULL)), total(relative_period)")[0]
        if known >= 0.1 * whole and known:
            assert row["op"] == ("update" if 4 * min(loads, stores) >= known else
                                 "load" if loads > stores else "store"), row
        else:
            assert row["op"] is None, row
    covers(rows, truth.group())
    is_ranked(rows)


def annotated_lines(truth, rows, _):
    """A sample counts on the line of the innermost frame that is the function's."""
    for row in rows:
        if not row["function"]:
            continue
        group = truth.group(
            "sample_id IN (SELECT sample_id FROM (SELECT *, min(nesting) FROM sampled_frames"
            " WHERE function = ? GROUP BY sample_id) WHERE file IS ? AND line IS ?)",
            *(row[key] for key in PLACE))
        group.agrees(row)
        group.mostly("object_id", row["object_id"], row["object_share"])
    if rows and rows[0]["function"]:
        truth.group().mostly("lead_function", rows[0]["function"])
        covers(rows, truth.group("sample_id IN (SELECT sample_id FROM sampled_frames"
                                 " WHERE function = ?)", rows[0]["function"]))


def annotated_instructions(_, rows, report):
    for key in ("samples", "share"):
        assert sum(row[key] for row in rows) == close(sum(row[key] for row in report["rows"]))


def callers(truth, rows, _):
    """Beyond the first function, a node has no more than its parent, with all its siblings."""
    left = {}
    for row in rows:
        left[row["id"]] = row["samples"]
        if row["depth"] < 2:
            truth.same(row, "object_id", *["function", "module"] * row["depth"]).agrees(row)
        if row["depth"]:
            left[row["parent_id"]] -= row["samples"]
    assert min(left.values(), default=0) >= 0
    covers(Rows(row for row in rows if not row["depth"]), truth.group())


def threads(truth, rows, _):
    for row in rows:
        if row["samples"]:
            group = truth.same(row, "thread_id")
            group.agrees(row, remote_share=REMOTE_SHARE, tid="max(tid)", pid="max(pid)")
            group.mostly("object_id", row["object_id"], row["object_share"])
    covers(rows, truth.group())
    is_ranked(rows)


def processes(truth, rows, _):
    for row in rows:
        group = truth.same(row, "process_id")
        group.agrees(row, remote_share=REMOTE_SHARE, pid="max(pid)", program="max(program)")
        group.mostly("object_id", row["object_id"], row["object_share"])
    covers(rows, truth.group())
    is_ranked(rows)


def programs(truth, rows, _):
    for row in rows:
        group = truth.group("process_id IN (SELECT process_id FROM processes"
                            " WHERE coalesce(build_id, program, comm) IS ?)",
                            row["build_id"] or row["program"] or row["name"])
        group.agrees(row, remote_share=REMOTE_SHARE, processes="count(DISTINCT process_id)")
        group.mostly("object_id", row["object_id"], row["object_share"])
    covers(rows, truth.group())
    is_ranked(rows)


def patterns(truth, rows, _):
    """Loops are not in the public views, so the rows are checked by object."""
    for object_id in {row["object_id"] for row in rows}:
        own = Rows(row for row in rows if row["object_id"] == object_id)
        own.is_cut = rows.is_cut
        group = truth.group("object_id = ? AND part IS NOT 'spin' AND ip NOTNULL", object_id)
        covers(own, group)
        assert rows.is_cut or sum(row["share"] for row in own) == close(
            group.value(FIGURES["share"]))
    is_ranked(rows)


def recordings(truth, rows, _):
    for row in rows:
        truth.group("capture_id = ?", row["id"]).agrees(row)
    covers(rows, truth.group())


def events(truth, rows, _):
    namesakes = Counter((row["capture_id"], row["event"]) for row in rows)
    for row in rows:
        if namesakes[row["capture_id"], row["event"]] == 1:
            truth.same(row, "capture_id", "event").agrees(row)
    covers(rows, truth.group())


def latencies(group, row):
    served = "FILTER (WHERE level NOTNULL AND op IS NOT 'store')"
    alike = "FILTER (WHERE NOT (source = 'pebs' AND op IS 'store'))"
    group.agrees(
        row, tlb_misses="sum(tlb_miss)", locked="sum(locked)", hitm="sum(hitm)",
        **{f"{key}_share": f"total(period * {column}) {alike}"
                           f" / total(period * ({column} NOTNULL)) {alike}"
           for key, column in (("tlb_miss", "tlb_miss"), ("locked", "locked"))},
        **{f"{key}_share": f"total(period * ({level})) {served} / total(period) {served}"
           for key, level in LEVELS.items()})
    assert row["levels"] == dict(
        group.where("level NOTNULL").select("level, count(*)", "GROUP BY 1"))
    if not group.truth.is_latency:
        return
    timed = group.where("counted AND weight > 0")
    timed.agrees(row, leave=FIGURES, mean="total(cost) / total(period)")
    for key, part in (("p50", 0.5), ("p90", 0.9), ("p99", 0.99)) if row["mean"] else ():
        below, up_to, whole = timed.select(
            f"total(period * (weight < {row[key]})), total(period * (weight <= {row[key]})),"
            " total(period)")[0]
        assert below / whole < part <= up_to / whole + 1e-9, (key, row)


def latency_by_object(truth, rows, _):
    for row in rows:
        latencies(truth.same(row, "object_id"), row)
    covers(rows, truth.group("object NOTNULL"))


def latency_by_line(truth, rows, _):
    for row in rows:
        if of_line(truth, row):
            latencies(of_line(truth, row), row)
    covers(rows, truth.group())


def slices(truth, row, _):
    first, last = truth.group().select("min(elapsed_ns), max(elapsed_ns)")[0]
    assert first is None or (
        row["start_ns"] <= first and last < row["start_ns"] + row["count"] * row["width_ns"])


def timeline(truth, rows, report):
    axis = report["slices"]
    for row in rows:
        group = truth.same(row, "object_id")
        group.agrees(row, first_ns="min(elapsed_ns)", last_ns="max(elapsed_ns)")
        sums = {at: (samples, close(share)) for at, samples, share in group.select(
            f"(elapsed_ns - {axis['start_ns']}) / {axis['width_ns']}, count(*), {FIGURES['share']}",
            "GROUP BY 1")}
        assert list(zip(row["slice_samples"], row["slice_shares"])) == [
            sums.get(at, (0, 0)) for at in range(axis["count"])], row
    covers(rows, truth.group("object NOTNULL"))


def sharing(truth, rows, _):
    """Only a line's contended stretches count, and a filter keeps the other side."""
    for row in rows:
        if row["lines"] > 1 or row["processes"] > 1:
            continue
        line = f"cacheline = {row['cacheline']} AND {TRUE_ADDRESS}"
        samples, hitm, tasks = truth.rows(
            "SELECT count(*), total(hitm), count(DISTINCT thread_id) FROM everything"
            f" WHERE {line}")[0]
        assert row["samples"] <= samples and (row["hitm"] or 0) <= hitm and row["threads"] <= tasks
        assert row["share"] <= truth.group(line).value(FIGURES["share"]) * 1.0002, row
        assert sum(side["samples"] for side in row["sides"]) <= row["samples"]
        for side in row["sides"]:
            there = truth.rows(f"SELECT tid, lead_function, field FROM everything WHERE {line}"
                               " AND addr % 64 = ?", side["offset"])
            assert side["samples"] <= len(there) and set(side["tids"]) <= {it[0] for it in there}
            assert (side["function"], side["field"]) in {it[1:] for it in there}


def rates(truth, rows, _):
    """A filter chooses among recordings, and does not divide one."""
    assert sum(row["delivered"] for row in rows) in range(
        truth.value("SELECT count(*) FROM everything"
                    " WHERE capture_id IN (SELECT capture_id FROM chosen)"),
        truth.value("SELECT count(*) FROM everything") + 1)


def nodes(truth, rows, _):
    assert {(row["capture_id"], row["node"], row["cpus"]) for row in rows} <= set(
        truth.rows("SELECT capture_id, node, cpus FROM nodes"))


def mean_latencies(truth):
    timed = ("counted AND weight > 0 AND op IS NOT 'store' AND coalesce(level, 'RAM') IN"
             " ('RAM', 'remote RAM', 'remote cache', 'L3 miss')")
    return {f"{key}_latency": f"round(total(cost) FILTER (WHERE {timed} AND {place})"
                              f" / total(period) FILTER (WHERE {timed} AND {place}))"
            for key, place in (("local", f"{MEMORY_NODE} = cpu_node"),
                               ("remote", f"{MEMORY_NODE} != cpu_node")) if truth.is_latency}


def matrix(*scope):
    def check(truth, rows, _):
        for row in rows:
            group = truth.same(row, "capture_id", "cpu_node", *scope)
            group.agrees(row, unknown=f"total({MEMORY_NODE} ISNULL)",
                         remote_share=f"avg({MEMORY_NODE} != cpu_node)", **mean_latencies(truth))
            assert row["memory"] == {str(node): samples for node, samples in group.select(
                f"{MEMORY_NODE}, count(*)", "GROUP BY 1") if node is not None}
            row["samples"] = row["unknown"] + sum(row["memory"].values())
        covers(rows, truth.group(" AND ".join(["1", *(f"{key} NOTNULL" for key in scope)])))
    return check


def unknown_nodes(truth, rows, _):
    covers(rows, truth.group(f"{MEMORY_NODE} ISNULL"))


def placement(truth, rows, _):
    for row in rows:
        truth.same(row, "object_id").agrees(
            row, local=f"total({MEMORY_NODE} = cpu_node)",
            remote=f"total({MEMORY_NODE} != cpu_node)",
            remote_share=f"avg({MEMORY_NODE} != cpu_node)", **mean_latencies(truth))
        assert row["local"] + row["remote"] + row["unknown"] == row["samples"]
    covers(rows, truth.group("object NOTNULL"))


def moved_threads(truth, rows, _):
    for row in rows:
        visits = dict(truth.same(row, "thread_id").where("cpu_node NOTNULL").select(
            "cpu_node, count(*)", "GROUP BY 1"))
        assert (set(row["nodes"]), row["samples"]) == (set(visits), sum(visits.values()))
        assert row["away_share"] == close(1 - max(visits.values()) / row["samples"])
    assert rows.is_cut or len(rows) == len(truth.group().select(
        "1", "GROUP BY thread_id HAVING count(DISTINCT cpu_node) > 1"))


def residence(truth, rows, _):
    for row in rows:
        held = dict(truth.rows("SELECT node, bytes FROM placement WHERE object_id = ?"
                               " AND capture_id = ?", row["object_id"], row["capture_id"]))
        assert row["bytes"] == sum(held.values())
        assert row["nodes"] == {str(node): size for node, size in held.items() if node is not None}


def policies(truth, rows, _):
    for row in rows:
        alike = truth.rows("SELECT tid FROM threads WHERE capture_id = ? AND cpus IS ?"
                           " AND memory_policy IS ? AND memory_nodes IS ?", row["capture_id"],
                           row["cpus"], row["memory_policy"], row["memory_nodes"])
        assert (row["tid"],) in alike and row["threads"] <= len(alike)


def balancing(truth, rows, _):
    for row in rows:
        assert [(row["enabled"],)] == truth.rows("SELECT numa_balancing FROM captures WHERE id = ?",
                                                 row["capture_id"])


def bouncing_pages(truth, rows, _):
    for row in rows:
        assert truth.rows("SELECT 1 FROM hint_faults WHERE moved_back AND object_id = ?",
                          row["object_id"])


CHECKS = {
    "summary": {"rows": objects, "findings": findings, "account": account},
    "objects": {"rows": objects, "offsets": offsets, "stacks": allocation_stacks},
    "fields": {"rows": fields, "offsets": offsets},
    "layout": {"type": layout_type, "rows": layout, "proposal": proposal},
    "code": {"rows": code},
    "annotate": {"rows": annotated_lines, "instructions": annotated_instructions},
    "callers": {"rows": callers},
    "patterns": {"rows": patterns},
    "threads": {"rows": threads},
    "processes": {"rows": processes},
    "programs": {"rows": programs},
    "captures": {"rows": recordings, "events": events},
    "latency": {"rows": latency_by_object, "code": latency_by_line},
    "timeline": {"slices": slices, "rows": timeline},
    "sharing": {"rows": sharing},
    "numa": {"nodes": nodes, "matrix": matrix(), "object_matrix": matrix("object_id"),
             "thread_matrix": matrix("thread_id"), "unknown_nodes": unknown_nodes,
             "rows": placement, "moved_threads": moved_threads, "placement": residence,
             "policies": policies, "balancing": balancing, "bouncing_pages": bouncing_pages},
}


def check_report(truth, view, report):
    """Fails for a view or a table that has no check."""
    tables = {key: Rows(table) if type(table) is list else table for key, table in report.items()
              if key not in ("warnings", "notes", "capture_notes")}
    for key, table in tables.items():
        {"capture": capture, "rates": rates, **CHECKS[view]}[key](truth, table, tables)
