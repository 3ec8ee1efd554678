-- name: sum_facts
DROP TABLE IF EXISTS temp.untyped_objects;
DROP TABLE IF EXISTS temp.offset_sums;
DROP TABLE IF EXISTS temp.hot_offsets;

CREATE TEMP VIEW IF NOT EXISTS untyped_facts AS
SELECT * FROM chosen_facts WHERE type_id ISNULL AND object_id NOTNULL AND min_offset NOTNULL;
CREATE TEMP VIEW IF NOT EXISTS untyped_sums AS
SELECT * FROM chosen_sums WHERE type_id ISNULL AND object_id NOTNULL AND min_offset NOTNULL;

CREATE TEMP TABLE untyped_objects (id INTEGER PRIMARY KEY, samples, cost, is_settled);
INSERT INTO untyped_objects
SELECT object_id, total(samples), total(cost), min(only_offset NOTNULL)
FROM untyped_sums GROUP BY 1;

-- A `nearby` address is in another element, so it tells the offset within a stride and no more.
-- `seen` is the samples that were read, and `samples` those that they stand for.
CREATE TEMP TABLE offset_sums (object_id INTEGER, offset INTEGER, is_nearby, instruction_id,
                               seen, samples, cost, variance, store_cost);
INSERT INTO offset_sums
SELECT object_id, only_offset, addr_quality = 'nearby', instruction_id, samples, samples, cost,
       variance, store_cost
FROM untyped_sums WHERE object_id IN (SELECT id FROM untyped_objects WHERE is_settled);

-- The test of the instruction spares most other rows the joins that name them.
CREATE TEMP VIEW IF NOT EXISTS unsettled_rows AS
SELECT s.id, object_id, object_offset, s.addr_quality = 'nearby' AS is_nearby, instruction_id, cost,
       variance, store_cost
FROM chosen_rows s
WHERE coalesce(instruction_id, 0) IN (
          SELECT coalesce(instruction_id, 0) FROM untyped_sums
          WHERE object_id IN (SELECT id FROM untyped_objects WHERE NOT is_settled))
  AND +object_id IN (SELECT id FROM untyped_objects WHERE NOT is_settled)
  AND type_id ISNULL AND object_offset NOTNULL;

-- name: count_rows
SELECT max(id) FROM sample_rows;

-- name: drop_small_objects
DELETE FROM untyped_objects WHERE NOT is_settled AND samples < ?1;

-- name: any_unsettled
SELECT EXISTS (SELECT 1 FROM untyped_objects WHERE NOT is_settled);

-- name: is_estimated
SELECT EXISTS (SELECT 1 FROM offset_sums WHERE samples != seen);

-- name: sum_all_rows
INSERT INTO offset_sums
SELECT object_id, object_offset, is_nearby, instruction_id, 1, 1, cost, variance, store_cost
FROM unsettled_rows;

-- name: sum_some_rows
-- Each object's rows are scaled to its true sums.
INSERT INTO offset_sums
SELECT object_id, object_offset, is_nearby, instruction_id, 1, 1, cost, variance, store_cost
FROM unsettled_rows WHERE id IN spread_rows;

UPDATE offset_sums
SET samples = scale, cost = cost * cost_scale, variance = variance * cost_scale * cost_scale,
    store_cost = store_cost * scale
FROM (SELECT o.id, o.samples / count(*) AS scale, coalesce(o.cost / total(s.cost), 0) AS cost_scale
      FROM offset_sums s CROSS JOIN untyped_objects o ON o.id = s.object_id
      WHERE NOT is_settled GROUP BY 1) o
WHERE o.id = object_id;

-- name: choose
-- hot_offsets has a row for one offset (its stride is NULL), or for one offset within every stride.
-- Its sums are of all the object's untyped samples there, so two rows can overlap.
CREATE INDEX temp.offset_sums_by_object ON offset_sums (object_id, offset);

CREATE TEMP TABLE hot_offsets AS
WITH single AS (
    SELECT object_id, offset, NULL AS stride, total(s.samples) AS samples, total(s.cost) AS cost,
           total(variance) AS variance, total(store_cost) AS store_cost,
           max(total(s.samples) / o.samples, coalesce(total(s.cost) / o.cost, 0)) AS part
    FROM offset_sums s CROSS JOIN untyped_objects o ON o.id = s.object_id
    WHERE NOT is_nearby AND offset >= 0 GROUP BY 1, 2 HAVING sum(seen) >= 3 AND part >= 0.01),
-- It takes some samples to tell a stride from chance, and a small one means that every byte is
-- used. An object's few busiest are enough, and each costs a pass over its samples.
suggested AS (
    SELECT object_id, min_offset % stride AS offset, stride, sum(samples) AS witnesses,
           row_number() OVER (PARTITION BY object_id ORDER BY sum(samples) DESC) AS rank
    FROM untyped_facts
    WHERE samples >= 8 AND stride BETWEEN 16 AND 0xfffff AND min_offset >= 0
      AND max_offset - min_offset >= 3 * stride
      -- Without the index, the offsets are those of arrays' starts, not of what was accessed.
      AND (SELECT index_lost FROM instructions WHERE id = instruction_id) ISNULL
    GROUP BY 1, 2, 3),
-- A stride says nothing if few of its samples follow it, or if one offset has most of them.
strided AS (
    SELECT g.object_id, g.offset, g.stride, total(samples) AS samples, total(cost) AS cost,
           total(variance) AS variance, total(store_cost) AS store_cost, NULL AS part
    FROM suggested g CROSS JOIN offset_sums s
        ON s.object_id = g.object_id AND s.offset % g.stride = g.offset
    WHERE rank <= 16 GROUP BY 1, 2, 3
    HAVING 4 * witnesses >= total(samples)
       AND 2 * (SELECT coalesce(max(samples), 0) FROM single o
                WHERE o.object_id = g.object_id AND o.offset % g.stride = g.offset) <= total(s.samples))
SELECT * FROM strided
UNION ALL
SELECT * FROM single o
WHERE part >= 0.1 OR NOT EXISTS (SELECT 1 FROM strided g WHERE g.object_id = o.object_id
                                                           AND o.offset % g.stride = g.offset);

-- name: offsets
SELECT share(h.cost) AS share, share_error(h.cost, h.variance) AS share_error,
       store_share(h.store_cost) AS store_share, CAST(round(h.samples) AS INTEGER) AS samples,
       o.id AS object_id, o.name AS object, o.variable, o.label AS object_label,
       h.offset, h.stride, nullif(h.width, 0) AS width, n.function, w.own_function, w.lead_function
FROM (SELECT h.*, heaviest(l.function_id, s.cost, s.seen) AS function_id,
             heaviest(l.lead_function_id, s.cost, s.seen) AS lead_function_id,
             heaviest(coalesce(i.width, 0), s.cost, s.seen) AS width
      FROM hot_offsets h
      CROSS JOIN offset_sums s ON s.object_id = h.object_id
          AND s.offset BETWEEN h.offset AND iif(h.stride ISNULL, h.offset, 1 << 62)
          AND iif(h.stride ISNULL, NOT is_nearby, s.offset % h.stride = h.offset)
      LEFT JOIN instructions i ON i.id = s.instruction_id
      LEFT JOIN code_lines l ON l.instruction_id = s.instruction_id
      GROUP BY h.rowid) h
CROSS JOIN object_labels o ON o.id = h.object_id
LEFT JOIN instruction_names n ON n.instruction_id = h.function_id
LEFT JOIN line_names w ON w.instruction_id = h.lead_function_id
ORDER BY h.cost DESC, h.store_cost DESC, h.samples DESC, o.id, h.offset, h.stride;
