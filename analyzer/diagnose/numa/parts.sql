-- name: owner_ranges
-- ?1 is the object and ?2 the recording. An owner is a thread if ?3 is true, else a node.
SELECT sum(samples) AS samples, min(min_offset) AS min_offset, max(max_offset) AS max_offset
FROM numa_uses WHERE object_id = ?1 AND recording_id = ?2 AND min_offset IS NOT NULL
GROUP BY CASE WHEN ?3 THEN task_id ELSE cpu_node END
ORDER BY 1 DESC LIMIT 512;

-- name: page_samples
-- About ?1 samples of use, at equal steps. Shared memory can have another address in each process.
WITH RECURSIVE picks (id, step) AS (
    SELECT (first_row - 1) / step * step, step
    FROM filter, (SELECT 1 + sum(samples) / ?1 AS step FROM numa_placed)
    UNION ALL
    SELECT (SELECT id FROM sample_rows WHERE id >= picks.id + step ORDER BY id LIMIT 1), step
    FROM picks WHERE id < (SELECT last_row FROM filter))
SELECT s.object_id, s.recording_id, h.task_id, s.cpu_node,
       CASE WHEN g.shared OR g.kind = 'file' THEN s.offset ELSE s.addr END >> 12 AS page
FROM picks CROSS JOIN chosen_rows s ON s.id = picks.id
CROSS JOIN chosen_phases h ON h.id = s.phase_id
LEFT JOIN numa_initialisers b ON b.object_id = s.object_id AND b.task_id = h.task_id
LEFT JOIN origins g ON g.id = s.origin_id
WHERE s.addr_quality IN ('exact', 'derived') AND s.object_id IS NOT NULL
  AND (s.time_ns < b.until_ns) IS NOT 1;
