-- name: ballots
-- The bounds keep a damaged capture's numbers out of the arithmetic on offsets.
SELECT r.origin_id, r.instruction_id, r.samples, r.min_offset, r.max_offset, r.stride, i.width
FROM rollups r
JOIN origins g ON g.id = r.origin_id AND g.kind IN ('block', 'range')
LEFT JOIN instructions i ON i.id = r.instruction_id
WHERE r.min_offset >= 0 AND r.max_offset BETWEEN r.min_offset AND 1 << 56
ORDER BY r.origin_id, r.instruction_id;

-- name: all_samples
SELECT total(samples) FROM rollups;

-- name: add_note
INSERT INTO name_notes (note) VALUES (?);
