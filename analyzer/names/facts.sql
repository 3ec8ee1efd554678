-- name: rollups
SELECT origin_id, instruction_id, phase_id, access_id, samples, period, latency,
       min_offset, max_offset, stride, first_ns, last_ns, first_row, last_row
FROM rollups;

-- name: slice_rollups
SELECT origin_id, event_id, slice, samples, period, latency FROM slice_rollups;

-- name: accesses
SELECT a.id, a.event_id, e.recording_id, e.period
FROM accesses a JOIN events e ON e.id = a.event_id;

-- name: last_row
SELECT max(id) FROM sample_rows;

-- name: rows
SELECT s.id, r.origin_id, s.instruction_id, s.phase_id, s.access_id, s.offset, s.time_ns, s.period,
       s.weight, r.size
FROM sample_rows s LEFT JOIN regions r ON r.id = s.region_id
WHERE s.id BETWEEN ? AND ?;
