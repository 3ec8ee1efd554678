-- name: modules
WITH hits AS (
    SELECT i.module_id, r.samples FROM use_rollups r JOIN instructions i ON i.id = r.instruction_id
    UNION ALL
    SELECT g.module_id, r.samples FROM use_rollups r JOIN origins g ON g.id = r.origin_id
    WHERE g.kind IN ('image', 'tls')),
totals AS (SELECT module_id, total(samples) AS samples FROM hits GROUP BY module_id)
SELECT m.id, m.path, m.build_id, m.inode, m.size, m.mtime_ns, c.started_at, c.host,
       t.samples / max(c.samples, 1) AS share, t.samples,
       m.id IN (SELECT module_id FROM instructions
                UNION SELECT module_id FROM origins WHERE kind IN ('image', 'tls')) AS is_binary,
       k.size AS summed_size, k.checksum, k.image
FROM modules m
JOIN recordings c ON c.id = m.recording_id
LEFT JOIN module_contents k ON k.module_id = m.id
LEFT JOIN totals t ON t.module_id = m.id;

-- name: add_note
INSERT INTO name_notes (module_id, note)
SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM name_notes WHERE note = ?2);
