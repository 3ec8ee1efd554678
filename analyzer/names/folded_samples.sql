-- name: instruction_shares
SELECT r.instruction_id, total(r.samples) / max(c.samples, 1) AS share
FROM use_rollups r
JOIN accesses a ON a.id = r.access_id
JOIN events e ON e.id = a.event_id AND NOT e.first_touch
JOIN recordings c ON c.id = e.recording_id
GROUP BY r.instruction_id ORDER BY share DESC;

-- name: block_accesses
SELECT DISTINCT origin_id, instruction_id FROM use_rollups
WHERE origin_id IN (SELECT origin_id FROM sites);
