-- name: residents
-- The bounds keep a damaged capture's numbers out of the arithmetic.
SELECT r.*, g.recording_id FROM resident_rows r JOIN origins g ON g.id = r.origin_id
WHERE lo >= -(1 << 56) AND hi BETWEEN lo AND 1 << 56 AND bytes BETWEEN 0 AND 1 << 48
  AND coalesce(huge_bytes, 0) BETWEEN 0 AND 1 << 48 AND shifted_bytes BETWEEN 0 AND 1 << 48
  AND is_estimate IN (0, 1);

-- name: add_placement
INSERT INTO placement_rows (object_id, recording_id, node, policy, bytes, huge_bytes, is_estimate,
                            time_ns, shifted_bytes)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: drop_small_objects
DELETE FROM placement_rows WHERE bytes = 0 OR (object_id, recording_id) IN (
    SELECT object_id, recording_id FROM placement_rows GROUP BY 1, 2 HAVING total(bytes) < ?1);
