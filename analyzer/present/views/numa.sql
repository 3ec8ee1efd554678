-- name: numa_nodes
SELECT n.recording_id AS capture_id, c.host, n.node, n.cpus, coalesce(n.cpus, 'none') AS cpu_list,
       n.memory_bytes, n.least_free_bytes, n.was_full, iif(n.was_full, 'full', NULL) AS fullness,
       d.distances, d.distance_list
FROM node_rows n
JOIN recordings c ON c.id = n.recording_id
LEFT JOIN (SELECT recording_id, from_node,
                  json_group_object(CAST(to_node AS TEXT), distance) AS distances,
                  group_concat(distance, ' ') AS distance_list
           FROM (SELECT * FROM node_distances ORDER BY 1, 2, 3) GROUP BY 1, 2) d
    ON d.recording_id = n.recording_id AND d.from_node = n.node
WHERE n.recording_id IN (SELECT recording_id FROM chosen_phases)
ORDER BY 1, 3;

-- name: numa_objects
-- ?1 is the least share at which a terminal spells the diagnosis out.
WITH sums AS (
    SELECT object_id, total(cost) AS cost, total(variance) AS variance, sum(samples) AS samples,
           coalesce(sum(samples * is_local), 0) AS local,
           coalesce(sum(samples * NOT is_local), 0) AS remote,
           nullif(sum(samples * is_cached), 0) AS cached,
           sum(latency * is_local) / total(period * is_local * (latency > 0)) AS local_latency,
           sum(latency * NOT is_local) / total(period * (NOT is_local) * (latency > 0))
               AS remote_latency
    FROM numa_facts WHERE object_id IS NOT NULL GROUP BY 1)
SELECT share(s.cost) AS share, share_error(s.cost, s.variance) AS share_error,
       s.object_id, o.kind AS object_kind, o.name AS object, o.variable,
       o.label AS object_label, s.samples, s.local, s.remote,
       s.samples - s.local - s.remote AS unknown, s.cached,
       1.0 * s.remote / (s.local + s.remote) AS remote_share,
       CAST(round(s.local_latency) AS INTEGER) AS local_latency,
       CAST(round(s.remote_latency) AS INTEGER) AS remote_latency,
       p.node AS first_touch_node, p.node_share AS first_touch_node_share,
       p.tid AS first_touch_tid, p.threads AS first_touch_threads,
       p.function AS first_touch_function, p.file AS first_touch_file, p.line AS first_touch_line,
       p.own_function AS first_touch_own_function, p.own_file AS first_touch_own_file,
       p.own_line AS first_touch_own_line,
       p.code AS first_touch, d.recording_id AS capture_id, d.diagnosis, d.evidence, d.advice,
       d.fix,
       CASE WHEN d.matters AND share(s.cost) >= ?1 THEN d.evidence || char(10) || d.advice END
           AS story
FROM sums s
JOIN object_labels o ON o.id = s.object_id
JOIN numa_diagnoses d ON d.object_id = s.object_id AND d.speaks
LEFT JOIN numa_placers p ON p.object_id = s.object_id AND p.recording_id = d.recording_id
ORDER BY s.cost DESC, s.samples DESC, s.object_id;

-- name: numa_moved_threads
SELECT t.recording_id AS capture_id, t.id AS thread_id, t.pid, t.tid, t.comm,
       json_group_array(v.cpu_node) AS nodes, sum(v.samples) AS samples,
       1 - 1.0 * max(v.samples) / sum(v.samples) AS away_share
FROM (SELECT task_id, cpu_node, sum(samples) AS samples FROM numa_facts
      WHERE cpu_node IS NOT NULL GROUP BY 1, 2 ORDER BY 1, min(first_ns)) v
JOIN tasks t ON t.id = v.task_id
GROUP BY t.id HAVING count(*) > 1
ORDER BY sum(v.samples) - max(v.samples) DESC, t.id;

-- name: numa_gaps
SELECT CASE WHEN f.addr_quality IS NULL THEN 'no address'
            WHEN f.addr_quality = 'nearby' THEN 'only a nearby address'
            ELSE coalesce(f.node_gap, 'unknown') END AS reason,
       sum(f.samples) AS samples
FROM chosen_sums f
WHERE f.mem_node IS NULL OR f.addr_quality = 'nearby'
GROUP BY 1 ORDER BY 2 DESC;

-- name: numa_notes
WITH machines AS (
    SELECT c.*, t.only_faults,
           (SELECT count(*) FROM node_rows WHERE recording_id = c.id) AS node_count
    FROM recordings c JOIN recording_traits t ON t.recording_id = c.id
    WHERE id IN (SELECT recording_id FROM chosen_phases)
       OR NOT EXISTS (SELECT 1 FROM chosen_phases))
SELECT 'The machine has one node, so no memory is remote.' AS note
WHERE (SELECT max(node_count) = 1 AND min(node_count) = 1 FROM machines)
UNION ALL
SELECT CASE mode WHEN 'launch' THEN 'To see who placed each object, record with --first-touch.'
                 WHEN 'attach' THEN 'Pages that were placed before the attach have no first touch.'
                 END
FROM machines
WHERE node_count > 1 AND NOT only_faults AND (mode = 'attach' OR (mode = 'launch'
    AND id NOT IN (SELECT recording_id FROM events WHERE first_touch)))
UNION ALL
SELECT printf('By the hardware''s account, %,d of the samples without a node went to remote'
              || ' memory.', sum(samples))
FROM chosen_sums WHERE mem_node IS NULL AND level = 'remote RAM' GROUP BY level;
