-- name: visit_row_count
SELECT min(max(id), 1 << 60) FROM sample_rows;

-- name: visit_rows
-- The kernel's code is not at hand, and its samples in one buffer are of many separate calls.
SELECT r.origin_id, s.instruction_id, s.offset, s.time_ns, r.base, r.size, h.task_id, h.space_id,
       i.width, i.index_lost, a.addr_quality = 'nearby' AS is_nearby
FROM sample_rows s
CROSS JOIN accesses a ON a.id = s.access_id
CROSS JOIN regions r ON r.id = s.region_id
CROSS JOIN phases h ON h.id = s.phase_id
CROSS JOIN instructions i ON i.id = s.instruction_id
WHERE s.id >= ?1 AND s.id < ?2 AND s.offset NOTNULL AND i.ip >= 0
  AND a.event_id NOT IN (SELECT id FROM events WHERE first_touch);
