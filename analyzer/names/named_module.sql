-- name: modules
WITH hits AS (
    SELECT i.module_id, r.samples FROM rollups r JOIN instructions i ON i.id = r.instruction_id
    UNION ALL
    SELECT g.module_id, r.samples FROM rollups r JOIN origins g ON g.id = r.origin_id
    WHERE g.kind IN ('image', 'tls')),
totals AS (SELECT module_id, total(samples) AS samples FROM hits GROUP BY module_id)
SELECT m.id, m.path, m.build_id, m.inode, m.size, m.mtime_ns, c.started_at, c.host,
       t.samples / max(c.samples, 1) AS share, t.samples
FROM modules m
JOIN recordings c ON c.id = m.recording_id
LEFT JOIN totals t ON t.module_id = m.id;

-- name: add_note
INSERT INTO name_notes (module_id, note)
SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM name_notes WHERE note = ?2);
