-- name: memory_nodes
SELECT DISTINCT mem_node FROM numa_facts WHERE mem_node IS NOT NULL ORDER BY 1;

-- name: matrix
-- A row for each CPU node within each whole run (?1 = 0), object (1) or thread (2).
-- Each scope has a query of its own, so that only the last one reads each thread's sums.
WITH scoped (scope_id, recording_id, cpu_node, mem_node, samples, cost, latency, period) AS (
    SELECT 0, recording_id, cpu_node, mem_node, samples, cost, latency, period
    FROM numa_facts WHERE ?1 = 0
    UNION ALL
    SELECT object_id, recording_id, cpu_node, mem_node, samples, cost, latency, period
    FROM numa_facts WHERE ?1 = 1
    UNION ALL
    SELECT task_id, recording_id, cpu_node, mem_node, samples, cost, latency, period
    FROM numa_facts WHERE ?1 = 2),
cells AS (
    SELECT recording_id, scope_id, cpu_node, mem_node, mem_node = cpu_node AS is_local,
           sum(samples) AS samples, total(cost) AS cost, sum(latency) AS latency,
           total(period) FILTER (WHERE latency IS NOT NULL) AS timed
    FROM scoped GROUP BY 1, 2, 3, 4),
lines AS (
    SELECT recording_id, scope_id, cpu_node,
           json_group_object(CAST(mem_node AS TEXT), samples) FILTER (WHERE mem_node IS NOT NULL)
               AS memory,
           coalesce(sum(samples) FILTER (WHERE mem_node IS NULL), 0) AS unknown,
           total(samples * NOT is_local) / sum(samples) FILTER (WHERE is_local IS NOT NULL)
               AS remote_share,
           CAST(round(sum(latency * is_local) / total(timed * is_local)) AS INTEGER)
               AS local_latency,
           CAST(round(sum(latency * NOT is_local) / total(timed * NOT is_local)) AS INTEGER)
               AS remote_latency,
           total(total(cost)) OVER (PARTITION BY recording_id, scope_id) AS scope_cost
    FROM cells WHERE scope_id IS NOT NULL GROUP BY 1, 2, 3)
SELECT l.*, l.recording_id AS capture_id, o.id AS object_id, o.name AS object, o.variable,
       o.label AS object_label, t.id AS thread_id, t.pid, t.tid, t.comm
FROM lines l
LEFT JOIN object_labels o ON ?1 = 1 AND o.id = l.scope_id
LEFT JOIN tasks t ON ?1 = 2 AND t.id = l.scope_id
ORDER BY CASE WHEN ?1 THEN -scope_cost END, l.recording_id, scope_id, cpu_node NULLS LAST;
