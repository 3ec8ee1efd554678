-- name: has_callers
SELECT CASE WHEN EXISTS (SELECT 1 FROM frames)
            THEN EXISTS (SELECT 1 FROM sample_rows WHERE frame_id IS NOT NULL) END;

-- name: create_sums
CREATE TEMP TABLE stack_sums (phase_id, frame_id, instruction_id, object_id, field_id, samples,
                              cost, variance, store_cost);

-- name: sum_facts
INSERT INTO stack_sums
SELECT phase_id, NULL, instruction_id, object_id, field_id, sum(samples), total(cost),
       total(variance), total(store_cost)
FROM chosen_sums GROUP BY 1, 3, 4, 5;

-- name: sum_facts_of_all_tasks
INSERT INTO stack_sums
SELECT NULL, NULL, instruction_id, object_id, field_id, sum(samples), total(cost), total(variance),
       total(store_cost)
FROM chosen_sums GROUP BY 3, 4, 5;

-- name: rows
SELECT phase_id, frame_id, instruction_id, object_id, field_id, cost, variance, store_cost
FROM chosen_rows;

-- name: spread_rows
SELECT phase_id, frame_id, instruction_id, object_id, field_id, cost, variance, store_cost
FROM chosen_rows WHERE id IN spread_rows;

-- name: scale_sums
-- To the true totals of samples, cost and stores.
UPDATE stack_sums
SET samples = CAST(round(samples * scale) AS INTEGER), cost = cost * cost_scale,
    variance = variance * cost_scale * cost_scale, store_cost = store_cost * store_scale
FROM (SELECT ?1 / total(samples) AS scale, coalesce(?2 / total(cost), 0) AS cost_scale,
             coalesce(?3 / total(store_cost), 0) AS store_scale
      FROM stack_sums);

-- name: add_sum
INSERT INTO stack_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9);

-- name: stacks
SELECT s.samples, s.cost, s.variance, s.store_cost, s.object_id, s.instruction_id, s.frame_id,
       c.host, h.comm, t.pid, t.tid,
       '[' || o.kind || '] ' || o.label AS object, y.name || '.' || f.name AS field
FROM stack_sums s
LEFT JOIN phases h ON h.id = s.phase_id
LEFT JOIN tasks t ON t.id = h.task_id
LEFT JOIN recordings c ON c.id = t.recording_id
LEFT JOIN object_labels o ON o.id = s.object_id
LEFT JOIN field_rows f ON f.id = s.field_id
LEFT JOIN types y ON y.id = f.type_id
ORDER BY s.cost DESC, s.phase_id, s.frame_id, s.instruction_id, s.object_id, s.field_id;

-- name: drop_sums
DROP TABLE temp.stack_sums;

-- name: frame
SELECT instruction_id, caller_id FROM frames WHERE id = ?;

-- name: instruction
-- Its own function, then those that it was inlined into. Code without a name gets its module's.
SELECT coalesce(l.function, '[' || basename(m.path) || ']', '[unknown]') AS function, l.file,
       l.line, i.ip, m.path AS module, m.build_id
FROM instructions i
LEFT JOIN modules m ON m.id = i.module_id
LEFT JOIN (SELECT 0 AS depth, function, file, line FROM instruction_names WHERE instruction_id = ?1
           UNION ALL
           SELECT depth, function, file, line FROM inlined_callers WHERE instruction_id = ?1) l
WHERE i.id = ?1
ORDER BY l.depth;

-- name: equal_costs
SELECT max(cost / samples) <= min(cost / samples) * 1.000001 FROM chosen_facts;

-- name: time_span
SELECT min(started_at) AS started_at, max(duration_ns) AS duration_ns FROM recordings;

-- name: count_hosts
SELECT count(DISTINCT host) FROM recordings;
