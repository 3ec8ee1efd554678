-- name: large_blocks
SELECT r.origin_id, r.size, coalesce(r.born_ns, 0) AS born_ns,
       coalesce(r.died_ns, c.duration_ns, 1 << 60) AS died_ns
FROM regions r
CROSS JOIN origins g ON g.id = r.origin_id AND g.kind = 'block'
CROSS JOIN recordings c ON c.id = g.recording_id
WHERE r.size BETWEEN ?1 AND 1 << 48
ORDER BY r.born_ns, r.id;
