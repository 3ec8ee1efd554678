-- name: origins
-- A guarded mapping is a stack if its samples reach its top, none is near its bottom, and a thread
-- dwells there: of such mappings that it uses, this was the last one made before it started, or
-- else is the busiest. A sole dweller is named as the owner, unless it may be a guest: another
-- thread was started first after the mapping or, where that is unknown, it uses only one address.
WITH sizes AS (
    SELECT origin_id, max(size) AS size, min(coalesce(born_ns, -1)) AS born_ns
    FROM regions GROUP BY origin_id),
uses AS (
    SELECT r.origin_id, h.task_id, sum(r.samples) AS samples, min(min_offset) AS lowest,
           max(max_offset) AS highest
    FROM rollups r CROSS JOIN phases h ON h.id = r.phase_id
    WHERE EXISTS (SELECT 1 FROM origins WHERE kind = 'guarded')
      AND r.origin_id IN (SELECT id FROM origins WHERE kind = 'guarded')
    GROUP BY 1, 2),
stack_like AS (
    SELECT origin_id, born_ns FROM uses JOIN sizes USING (origin_id)
    GROUP BY 1 HAVING size >= 65536 AND min(lowest) >= size / 4
                  AND max(highest) >= size - min(size / 8, 65536)),
dwellers AS (
    SELECT u.origin_id, t.id AS task_id,
           row_number() OVER (PARTITION BY t.id ORDER BY u.born_ns DESC, u.samples DESC) AS rank,
           iif(u.born_ns < 0, highest > lowest,
               t.born_ns = (SELECT min(born_ns) FROM tasks
                            WHERE recording_id = t.recording_id AND pid = t.pid
                              AND parent_tid = t.parent_tid AND born_ns >= u.born_ns)) AS is_owner
    FROM (SELECT * FROM uses JOIN stack_like USING (origin_id)) u
    JOIN tasks t ON t.id = u.task_id
    WHERE t.tid != t.pid AND coalesce(t.born_ns, -1) >= u.born_ns
      AND t.id NOT IN (SELECT task_id FROM origins WHERE task_id NOTNULL)),
stacks_by_use AS (
    SELECT origin_id, iif(count(*) = 1 AND is_owner, task_id, NULL) AS task_id
    FROM dwellers WHERE rank = 1 GROUP BY 1)
SELECT g.id, CASE WHEN g.kind != 'guarded' THEN g.kind WHEN u.origin_id THEN 'stack' ELSE 'anon' END
           AS kind,
       iif(u.origin_id, s.size, 0) AS top,
       g.module_id, g.text_offset, coalesce(g.name, t.comm) AS name, g.type_name,
       t.tid, s.size, g.shared, printf('%s:%d:%d', c.host, c.started_at, c.start_ns) AS scope
FROM origins g
JOIN recordings c ON c.id = g.recording_id
LEFT JOIN stacks_by_use u ON u.origin_id = g.id
LEFT JOIN tasks t ON t.id = coalesce(g.task_id, u.task_id)
LEFT JOIN sizes s ON s.origin_id = g.id;

-- name: add_span
INSERT INTO spans (origin_id, lo, hi, base, object_id, type_id, type_is_sure, element_size,
                   typed_bytes, type_start)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?);
