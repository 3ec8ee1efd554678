-- name: ballots
SELECT r.origin_id, r.instruction_id, sum(r.samples) AS samples,
       min(r.min_offset) AS min_offset, max(r.max_offset) AS max_offset, i.width
FROM rollups r
JOIN origins g ON g.id = r.origin_id AND g.kind IN ('block', 'range')
LEFT JOIN instructions i ON i.id = r.instruction_id
WHERE r.min_offset >= 0
GROUP BY r.origin_id, r.instruction_id;
