-- name: create_recordings
-- The recordings that the filter leaves. A thread's own count of moved pages is lost when it exits,
-- and hint faults do not show every move, so the larger of the two is the better.
DROP TABLE IF EXISTS temp.numa_recordings;
CREATE TEMP TABLE numa_recordings AS
SELECT id, numa_balancing, machine_moved_pages, label,
       iif(numa_balancing, CAST(max(coalesce(by_threads, 0),
                                    coalesce(moved_bytes, 0) / page_size) AS INTEGER), NULL)
           AS moved_pages,
       iif(numa_balancing AND id IN (SELECT recording_id FROM events WHERE counts_faults),
           CAST(coalesce(hint_faults, 0) AS INTEGER), NULL) AS hint_faults,
       coalesce(moved_before, 0) AS moved_before
FROM (SELECT *, iif((SELECT count(*) FROM recordings) > 1, ' in capture ' || id, '') AS label
      FROM recordings)
LEFT JOIN (SELECT recording_id AS id, total(moved_pages - moved_before) AS by_threads,
                  total(moved_before) AS moved_before
           FROM task_settings JOIN tasks t ON t.id = task_id GROUP BY 1) USING (id)
LEFT JOIN (SELECT recording_id AS id, total(moved_bytes) AS moved_bytes FROM numa_residence
           GROUP BY 1) USING (id)
LEFT JOIN (SELECT recording_id AS id, total(period) AS hint_faults FROM capture_sums
           WHERE access_id IN (SELECT id FROM accesses WHERE refault IN ('hint', 'move', 'return'))
           GROUP BY 1) USING (id)
WHERE id IN (SELECT recording_id FROM chosen_phases)
   OR NOT (SELECT by_task FROM filter);

-- name: resident_objects
-- Memory belongs to no thread or time, so such a filter only chooses among the objects.
SELECT p.capture_id, p.object_id, o.kind AS object_kind, o.name AS object, o.variable,
       o.label AS object_label, sum(p.bytes) AS bytes,
       iif(count(huge_bytes) = count(*), sum(huge_bytes), NULL) AS huge_bytes,
       json_group_object(CAST(node AS TEXT), p.bytes) FILTER (WHERE node NOTNULL) AS nodes,
       group_concat(coalesce(node, 'unknown') || ': ' || bytes(p.bytes), ', ') AS node_list,
       sum(p.bytes) FILTER (WHERE node ISNULL) AS unknown_bytes, max(estimated) AS estimated,
       r.policy, nullif(CAST(r.moved_bytes AS INTEGER), 0) AS moved_bytes
FROM (SELECT object_id, recording_id AS capture_id, node, sum(bytes) AS bytes,
             iif(count(huge_bytes) = count(*), sum(huge_bytes), NULL) AS huge_bytes,
             max(is_estimate) AS estimated
      FROM placement_rows GROUP BY 1, 2, 3 ORDER BY 1, 2, node ISNULL, node) p
JOIN object_labels o ON o.id = p.object_id
LEFT JOIN numa_residence r ON r.object_id = p.object_id AND r.recording_id = p.capture_id
CROSS JOIN filter
WHERE p.capture_id IN (SELECT id FROM numa_recordings)
  AND (NOT by_object OR p.object_id IN (SELECT id FROM chosen_objects))
  AND (NOT (by_time OR by_task OR by_type OR by_function OR by_cpu)
       OR p.object_id IN (SELECT object_id FROM numa_facts))
GROUP BY p.object_id, p.capture_id
ORDER BY sum(p.bytes) DESC, p.object_id, p.capture_id;

-- name: bouncing_pages
-- The rows are read only if some page came back. Shared memory has an address in each process.
WITH moves AS (
    SELECT e.recording_id, s.object_id, s.instruction_id, a.refault, a.mem_node, a.page_size,
           s.addr & -coalesce(a.page_size, 4096) AS page,
           s.object_offset - (s.addr & (coalesce(a.page_size, 4096) - 1)) AS offset,
           iif(g.shared, -g.id, h.space_id) AS memory,
           iif(g.shared, s.offset, s.addr) & -coalesce(a.page_size, 4096) AS place
    FROM (SELECT 1 FROM accesses WHERE refault = 'return' LIMIT 1)
    CROSS JOIN named_rows s
    CROSS JOIN accesses a ON a.id = s.access_id
    JOIN events e ON e.id = a.event_id
    JOIN phases h ON h.id = s.phase_id
    LEFT JOIN origins g ON g.id = s.origin_id
    WHERE s.access_id IN (SELECT id FROM accesses WHERE refault IN ('move', 'return'))
      AND e.recording_id IN (SELECT id FROM numa_recordings)
      AND (NOT (SELECT by_object FROM filter) OR s.object_id IN (SELECT id FROM chosen_objects)))
SELECT m.recording_id AS capture_id, count(*) AS moves, m.object_id, o.name AS object, o.variable,
       o.label AS object_label, max(min(m.offset), 0) AS object_offset, min(m.page) AS page,
       max(m.page_size) AS page_size, json_group_array(DISTINCT m.mem_node) AS nodes,
       group_concat(DISTINCT n.lead_function) AS functions
FROM moves m
LEFT JOIN object_labels o ON o.id = m.object_id
LEFT JOIN line_names n USING (instruction_id)
GROUP BY m.memory, m.place, m.object_id HAVING max(m.refault = 'return')
ORDER BY count(*) DESC, m.object_id, m.place;

-- name: thread_policies
-- Threads with equal settings are one row, which names the first of them.
SELECT recording_id AS capture_id, count(*) AS threads, min(t.id), pid, tid, comm, cpus,
       memory_policy, memory_nodes
FROM task_settings JOIN tasks t ON t.id = task_id
WHERE t.id IN (SELECT task_id FROM chosen_phases) OR NOT (SELECT by_task FROM filter)
GROUP BY recording_id, cpus, memory_policy, memory_nodes
ORDER BY total(samples) DESC, min(t.id);

-- name: list_balancing
SELECT id AS capture_id, numa_balancing AS enabled, hint_faults, moved_pages, machine_moved_pages
FROM numa_recordings WHERE numa_balancing NOTNULL ORDER BY id;

-- name: residence_notes
SELECT 'Automatic NUMA balancing is on' || label
       || CASE WHEN machine_moved_pages = 0 THEN ', but moved no page during the recording'
               WHEN moved_pages > 0
               THEN printf('. It moved at least %,d of the program''s pages',
                           min(moved_pages, coalesce(machine_moved_pages, moved_pages)))
               ELSE '. It was not seen to move the program''s pages' END
       || iif(machine_moved_pages > 0,
              printf(' (%,d on the whole machine)', machine_moved_pages), '')
       || iif(moved_before > 0,
              printf('. It had moved %,d before the attach', moved_before), '')
       || iif(hint_faults > 0, printf('. Its %,d hint faults are not counted as first touches',
                                      hint_faults), '') || '.' AS note
FROM numa_recordings WHERE numa_balancing
UNION ALL
SELECT printf('Node %d was full%s, with %s free: pages that were meant for it may have gone to'
              || ' other nodes.', node, label, bytes(least_free_bytes))
FROM node_rows n JOIN numa_recordings c ON c.id = n.recording_id
WHERE was_full AND (SELECT count(*) FROM node_rows WHERE recording_id = c.id) > 1;
