-- name: uses
-- The bounds keep a damaged capture's numbers out of the arithmetic on offsets.
SELECT r.origin_id, r.instruction_id, r.samples, r.min_offset, r.max_offset, r.stride, i.width,
       r.samples * e.first_touch AS touches
FROM use_rollups r
JOIN origins g ON g.id = r.origin_id AND g.kind NOT IN ('image', 'tls', 'stack', 'kernel')
LEFT JOIN instructions i ON i.id = r.instruction_id
LEFT JOIN accesses a ON a.id = r.access_id
LEFT JOIN events e ON e.id = a.event_id
WHERE r.min_offset >= 0 AND r.max_offset BETWEEN r.min_offset AND 1 << 56
ORDER BY r.origin_id, r.instruction_id;

-- name: all_samples
SELECT total(r.samples) FROM use_rollups r
CROSS JOIN accesses a ON a.id = r.access_id
CROSS JOIN events e ON e.id = a.event_id AND NOT e.first_touch;
