-- name: insert_rollup
INSERT INTO rollups (phase_id, access_id, instruction_id, origin_id, samples, period, latency,
                     min_offset, max_offset, stride, first_ns, last_ns, first_row, last_row)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: insert_use
INSERT INTO use_rollups (access_id, instruction_id, origin_id, samples, min_offset, max_offset,
                         stride)
VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: insert_slice
INSERT INTO slice_rollups (event_id, origin_id, slice, samples, period, latency, first_row,
                           last_row)
VALUES (?, ?, ?, ?, ?, ?, ?, ?);

-- name: widen_slices
UPDATE slice_rollups SET slice = slice >> ?1
WHERE event_id IN (SELECT id FROM events
                   WHERE recording_id = (SELECT recording_id FROM events WHERE id = ?2));

-- name: forget_rollups
DELETE FROM rollups WHERE access_id IN (
    SELECT a.id FROM accesses a JOIN events e ON e.id = a.event_id WHERE e.recording_id = ?1);

-- name: forget_uses
DELETE FROM use_rollups WHERE access_id IN (
    SELECT a.id FROM accesses a JOIN events e ON e.id = a.event_id WHERE e.recording_id = ?1);

-- name: forget_slices
DELETE FROM slice_rollups WHERE event_id IN (SELECT id FROM events WHERE recording_id = ?1);

-- name: recording_rows
SELECT s.time_ns, s.offset, coalesce(s.period, e.period) AS period, s.weight, s.phase_id,
       s.access_id, s.instruction_id, a.event_id, r.origin_id, s.id
FROM sample_rows s
CROSS JOIN accesses a ON a.id = s.access_id
CROSS JOIN events e ON e.id = a.event_id
LEFT JOIN regions r ON r.id = s.region_id
WHERE e.recording_id = ?1;
