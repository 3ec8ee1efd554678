"""What plain SQL on the public view `samples` says, under a report's filter and metric."""

import contextlib
import sqlite3

from pytest import approx

FIGURES = {
    "samples": "count(*)",
    "share": "coalesce(total(cost) / (SELECT cost FROM whole), 0)",
    "store_share": "total(store_cost) / (SELECT store_cost FROM whole)",
    "loads": "total(op IN ('load', 'update'))",
    "stores": "total(op IN ('store', 'update'))",
    "threads": "count(DISTINCT thread_id)",
}

PLACE = ("function", "file", "line")
# Which frames are one instruction's, and which code is a library's, is not in the public views.
IN_LIBRARY = ("SELECT id AS sample_id, in_library FROM sample_rows"
              " JOIN instruction_names USING (instruction_id)")
SAMPLED_FRAMES = """
    CREATE TEMP TABLE sampled_frames AS
    SELECT id AS sample_id, nesting, function, file, line
    FROM sample_rows JOIN source_frames USING (instruction_id)
    UNION ALL
    SELECT sample_id, 1000, own_function, own_file, own_line FROM everything WHERE in_library"""


def close(value):
    """The page has five digits."""
    return approx(value, rel=2e-4, abs=1e-9) if isinstance(value, float) else value


def cost_of(capture, metric):
    """The condition on the samples that a metric counts, and what each of them costs."""
    events = capture.report("captures")["events"]
    timed = " OR ".join(f"(capture_id = {it['capture_id']} AND event IS '{it['event']}')"
                        for it in events if (it["weight_kind"] or "").replace(" ", "-") == metric)
    if timed:
        return timed, "coalesce(period, 1) * coalesce(weight, 0)"
    loads, stores = (f"source = 'pebs' AND op = '{op}'" for op in ("load", "store"))
    counted = {"samples": "1", "time": "source = 'timer'", "faults": "source = 'faults'",
               "accesses": f"source = 'watch' OR {loads}", "loads": loads, "stores": stores}
    return (counted.get(metric, f"event = '{metric}'"),
            "1" if metric == "samples" else "coalesce(period, 1)")


class Truth:
    """Has the tables `everything` and `chosen`: the samples with `cost` and `store_cost`."""

    def __init__(self, capture, metric):
        self.db = sqlite3.connect(f"{capture.path.as_uri()}?mode=ro", uri=True)
        self.db.text_factory = lambda data: data.decode(errors="replace")
        counted, cost = cost_of(capture, metric)
        self.metric, self.is_latency = metric, "weight" in cost
        self.db.execute("CREATE TEMP TABLE everything AS"
                        " SELECT *, 0.0 AS cost, 0.0 AS store_cost, 0 AS counted,"
                        " period / avg(period) OVER (PARTITION BY capture_id, event)"
                        " AS relative_period,"
                        " object IS '[loadstone''s heap tracker]' AS hidden, "
                        + ", ".join(f"iif(in_library OR own_function ISNULL AND own_file ISNULL,"
                                    f" {it}, own_{it}) AS lead_{it}" for it in PLACE)
                        + f" FROM samples LEFT JOIN ({IN_LIBRARY}) USING (sample_id)")
        self.db.executescript(SAMPLED_FRAMES)
        self.db.execute("UPDATE everything SET object = NULL, object_id = NULL, object_kind = NULL,"
                        " variable = NULL, type = NULL, field = NULL WHERE hidden")
        # Two sources are never added: the one that says more about data is counted.
        source = self.value(f"SELECT source FROM everything WHERE {counted} GROUP BY 1"
                            " ORDER BY count(addr) DESC, count(*) DESC")
        self.db.execute(f"UPDATE everything SET counted = 1, cost = 1.0 * {cost}"
                        f" WHERE ({counted}) AND (source = ? OR ?)", (source, metric == "samples"))
        self.db.execute("UPDATE everything SET store_cost = 1.0 * coalesce(period, 1)"
                        " WHERE op = 'store' AND source = ?", (source,))
        self.choose("1")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.db.close()

    def choose(self, condition):
        self.condition = condition
        self.db.executescript(f"""
            DROP TABLE IF EXISTS chosen;
            CREATE TEMP TABLE chosen AS SELECT * FROM everything WHERE {condition};
            CREATE INDEX chosen_by_object ON chosen (object_id, object_offset);
            CREATE INDEX chosen_by_code ON chosen (lead_function, lead_line);
            CREATE INDEX chosen_by_ip ON chosen (ip);
            CREATE INDEX chosen_by_thread ON chosen (thread_id);
            DROP TABLE IF EXISTS whole;
            CREATE TEMP TABLE whole AS
            SELECT total(cost) AS cost, total(store_cost) AS store_cost FROM chosen""")

    @contextlib.contextmanager
    def narrowed(self, condition):
        before = self.condition
        self.choose(f"({before}) AND ({condition})")
        yield
        self.choose(before)

    def rows(self, query, *parameters):
        return self.db.execute(query, parameters).fetchall()

    def value(self, query, *parameters):
        return next(iter(self.rows(query, *parameters)), [None])[0]

    def group(self, condition="1", *parameters):
        return Group(self, condition, parameters)

    def same(self, row, *columns):
        """The samples that have this row's values in these columns."""
        return self.group(" AND ".join(f"{column} IS ?" for column in columns),
                          *(row[column] for column in columns))


class Group:
    """The chosen samples that one row of a report speaks of."""

    def __init__(self, truth, condition, parameters):
        self.truth, self.condition, self.parameters = truth, condition, parameters

    def where(self, condition, *parameters):
        return Group(self.truth, f"({self.condition}) AND ({condition})",
                     (*self.parameters, *parameters))

    def select(self, columns, rest=""):
        return self.truth.rows(f"SELECT {columns} FROM chosen WHERE {self.condition} {rest}",
                               *self.parameters)

    def value(self, expression):
        return self.select(expression)[0][0]

    def agrees(self, row, leave=(), **more):
        """Checks each of FIGURES that the row has, and the expressions in `more`."""
        wanted = {key: sql for key, sql in FIGURES.items() if key in row and key not in leave}
        if row.get("store_share") is None:
            wanted.pop("store_share", None)
        wanted |= more
        values = dict(zip(wanted, self.select(", ".join(wanted.values()))[0]))
        # Where no sample tells a load from a store, both counts are unknown.
        shown = {key: row[key] or 0 if key in ("loads", "stores") else row[key] for key in wanted}
        assert shown == {key: close(value) for key, value in values.items()}, row

    def parts(self, expression):
        """Each value's part of the cost, or of the samples if they cost nothing."""
        sums = self.select(f"{expression}, total(cost), count(*)", "GROUP BY 1")
        weight = 1 if any(row[1] for row in sums) else 2
        whole = sum(row[weight] for row in sums)
        return {row[0]: row[weight] / whole for row in sums}

    def mostly(self, expression, value, part=None):
        """Checks that no known value outweighs `value`, which has that part."""
        parts = self.parts(expression)
        parts.pop(None, None)
        assert parts.get(value, 0) == close(max(parts.values(), default=0)), (value, parts)
        assert part is None or part == close(parts[value]), (value, parts)
