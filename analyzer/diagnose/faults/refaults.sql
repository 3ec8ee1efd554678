-- name: fault_counts
-- Page faults are samples with `--source faults` or `--first-touch`, but for those that the kernel
-- takes as it fills a buffer.
SELECT total(page_faults) AS all_faults, total(repeated_faults) AS repeated_faults,
       EXISTS (SELECT 1 FROM heap_runs WHERE tracked_processes AND events) AS knows_sites,
       2 * (SELECT total(f.period) FROM capture_sums f CROSS JOIN events e ON e.id = f.event_id
            WHERE e.counts_faults) > total(page_faults) AS are_sampled,
       EXISTS (SELECT 1 FROM modules WHERE basename(path) GLOB 'lib*malloc*') AS has_other_malloc
FROM recordings;

-- name: churning_sites
-- The sites that allocate their peak at least ?1 times over, and not just once in each process.
-- First come those that surely return their memory: mappings, and blocks of ?2 bytes or more. The
-- others follow by their peak, of at least ?3, since malloc returns only large stretches.
WITH site_stacks AS (
    SELECT p.object_id, g.recording_id, s.*, h.tracked_processes, c.page_size,
           iif(r.blocks >= s.blocks, r.born_ns, NULL) AS born_ns,
           iif(r.blocks >= s.blocks, r.died_ns, NULL) AS died_ns
    FROM sites s
    JOIN (SELECT origin_id, min(object_id) AS object_id FROM spans GROUP BY 1) p USING (origin_id)
    JOIN origins g ON g.id = s.origin_id
    JOIN heap_runs h USING (recording_id)
    JOIN recordings c ON c.id = g.recording_id
    LEFT JOIN (SELECT origin_id, count(died_ns) AS blocks, min(born_ns) AS born_ns,
                      max(died_ns) AS died_ns FROM regions GROUP BY 1) r USING (origin_id)
    WHERE s.allocator NOTNULL AND c.repeated_faults > 0),
-- A site's stacks can take turns, as in an unrolled loop. That shows if all their blocks have
-- samples; any other stack counts as at its peak throughout.
levels AS (
    SELECT object_id, recording_id,
           total(change) OVER (PARTITION BY object_id, recording_id ORDER BY time_ns) AS live_bytes
    FROM (SELECT object_id, recording_id, born_ns AS time_ns, peak_bytes AS change FROM site_stacks
          UNION ALL
          SELECT object_id, recording_id, died_ns, -peak_bytes FROM site_stacks
          WHERE died_ns NOTNULL)),
peaks AS (
    SELECT object_id, total(bytes) AS peak_bytes
    FROM (SELECT object_id, max(live_bytes) AS bytes FROM levels GROUP BY object_id, recording_id)
    GROUP BY 1),
churn AS (
    SELECT * FROM peaks JOIN (
        SELECT object_id, total(blocks) AS blocks, total(bytes) AS bytes,
               max(allocator IN ('mmap', 'mremap')) AS is_mapped,
               max(tracked_processes) AS processes, max(page_size) AS base_page
        FROM site_stacks GROUP BY 1) USING (object_id)),
uses AS (
    SELECT f.object_id, total(f.period) FILTER (WHERE e.counts_faults) AS sampled_faults,
           total(1.0 * f.period * a.page_size) FILTER (WHERE e.counts_faults) AS sampled_bytes,
           total(1.0 * f.samples / a.page_size) / sum(f.samples) FILTER (WHERE a.page_size)
               AS pages_per_byte,
           max(t.tid != t.pid) AS is_of_worker
    FROM facts f
    JOIN accesses a ON a.id = f.access_id JOIN events e ON e.id = a.event_id
    JOIN phases h ON h.id = f.phase_id JOIN tasks t ON t.id = h.task_id
    WHERE f.object_id IN (SELECT object_id FROM churn) AND a.refault ISNULL GROUP BY 1)
SELECT c.*, l.name, l.label, u.sampled_faults, u.sampled_bytes, u.is_of_worker,
       coalesce(u.pages_per_byte, 1.0 / base_page) AS pages_per_byte,
       is_mapped OR c.bytes / c.blocks >= ?2 AS is_returned,
       iif(l.variable NOTNULL, basename(o.file) || ':' || o.line, NULL) AS place,
       (WITH RECURSIVE walk (instruction_id, next_id) AS (
            SELECT NULL, o.frame_id
            UNION ALL
            SELECT f.instruction_id, CASE WHEN f.caller_id < f.id THEN f.caller_id END
            FROM walk k CROSS JOIN frames f ON f.id = k.next_id)
        SELECT language FROM walk CROSS JOIN instruction_names USING (instruction_id)
        WHERE NOT in_library LIMIT 1) AS language
FROM churn c
JOIN object_rows o ON o.id = c.object_id
JOIN object_labels l ON l.id = c.object_id
LEFT JOIN uses u USING (object_id)
WHERE c.bytes >= ?1 * peak_bytes AND c.blocks >= ?1 * c.processes AND peak_bytes > 0
  AND (is_mapped OR peak_bytes >= ?3)
ORDER BY is_returned DESC, peak_bytes DESC, c.object_id;
