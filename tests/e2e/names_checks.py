"""What must hold of any analysed capture."""

KEY = "phase_id, access_id, instruction_id, object_id, type_id, field_id"


def assert_facts_match_samples(capture):
    """The analyzer's sums, made mostly from rollups, equal the views' rows grouped."""
    assert capture.rows(
        f"SELECT {KEY}, sum(samples), min(min_offset), max(max_offset), min(first_ns), "
        f"max(last_ns) FROM facts GROUP BY {KEY} ORDER BY {KEY}"
    ) == capture.rows(
        f"SELECT {KEY}, count(*), min(object_offset), max(object_offset), min(time_ns), "
        f"max(time_ns) FROM named_rows GROUP BY {KEY} ORDER BY {KEY}")
    assert capture.rows(
        "SELECT event_id, object_id, start_ns, sum(samples), sum(period) FROM slice_facts "
        "GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"
    ) == capture.rows(
        "SELECT e.id, s.object_id, max(s.time_ns, 0) / c.slice_ns * c.slice_ns, count(*), "
        "sum(coalesce(s.period, e.period, 1)) FROM named_rows s "
        "JOIN accesses a ON a.id = s.access_id JOIN events e ON e.id = a.event_id "
        "JOIN recordings c ON c.id = e.recording_id WHERE s.time_ns NOT NULL "
        "GROUP BY 1, 2, 3 ORDER BY 1, 2, 3")
