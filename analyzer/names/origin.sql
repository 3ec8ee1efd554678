-- name: origins
WITH sizes AS (SELECT origin_id, max(size) AS size FROM regions GROUP BY origin_id)
SELECT g.id, g.kind, g.module_id, g.text_offset, coalesce(g.name, t.comm) AS name, g.type_name,
       t.tid, s.size, g.shared, printf('%s:%d:%d', c.host, c.started_at, c.start_ns) AS scope
FROM origins g
JOIN recordings c ON c.id = g.recording_id
LEFT JOIN tasks t ON t.id = g.task_id
LEFT JOIN sizes s ON s.origin_id = g.id;

-- name: add_span
INSERT INTO spans (origin_id, lo, hi, base, object_id, type_id, type_is_sure, element_size,
                   typed_bytes, type_start)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?);
