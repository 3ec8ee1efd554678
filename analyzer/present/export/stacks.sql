-- name: has_callers
SELECT EXISTS (SELECT 1 FROM sample_rows WHERE frame_id IS NOT NULL);

-- name: sum_facts
CREATE TEMP TABLE stack_sums AS
SELECT phase_id, NULL AS frame_id, instruction_id, object_id, field_id,
       sum(samples) AS samples, total(cost) AS cost
FROM chosen_facts GROUP BY 1, 3, 4, 5;

-- name: sum_rows
CREATE TEMP TABLE stack_sums AS
SELECT phase_id, frame_id, instruction_id, object_id, field_id,
       count(*) AS samples, total(cost) AS cost
FROM chosen_rows GROUP BY 1, 2, 3, 4, 5;

-- name: stacks
SELECT s.samples, s.cost, s.instruction_id, s.frame_id, c.host, h.comm, t.pid, t.tid,
       '[' || o.kind || '] ' || o.name AS object, y.name || '.' || f.name AS field
FROM stack_sums s
LEFT JOIN phases h ON h.id = s.phase_id
LEFT JOIN tasks t ON t.id = h.task_id
LEFT JOIN recordings c ON c.id = t.recording_id
LEFT JOIN object_rows o ON o.id = s.object_id
LEFT JOIN field_rows f ON f.id = s.field_id
LEFT JOIN types y ON y.id = f.type_id
ORDER BY s.cost DESC;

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
