-- name: remove_usage
DROP TABLE IF EXISTS temp.numa_facts;
DROP TABLE IF EXISTS temp.numa_initialisers;
DROP VIEW IF EXISTS temp.numa_placed;
DROP TABLE IF EXISTS temp.numa_uses;

-- name: create_facts
-- A `nearby` address may lie on another page than the access did, so it places nothing.
-- `is_cached` is 0 if the data came from beyond the node's caches, or its level is unknown.
-- It is NULL for a level such as LFB or "L1 miss", which leaves that open.
CREATE TEMP TABLE numa_facts AS
SELECT *, mem_node = cpu_node AS is_local, iif(is_cached = 0, load_latency, NULL) AS latency,
       1.0 - is_cached AS beyond
FROM (SELECT f.object_id, f.recording_id, h.task_id, f.cpu_node,
             CASE WHEN f.addr_quality IN ('exact', 'derived') THEN f.mem_node END AS mem_node,
             CASE WHEN f.level IN ('L0', 'L1', 'L2', 'L3', 'L4', 'cache', 'peer cache') THEN 1
                  WHEN f.level IN ('LFB', 'L2 miss buffer', 'L1 miss', 'L2 miss') THEN NULL
                  ELSE 0 END AS is_cached,
             f.op IN ('store', 'update') OR i.writes_back IS 1 AS writes,
             f.level, f.samples, f.even_samples, f.period, f.cost, f.store_cost, f.variance,
             CASE WHEN a.per_latency AND f.latency > 0 AND f.op IS NOT 'store' THEN f.latency END
                 AS load_latency,
             f.min_offset, f.max_offset, f.first_ns, f.last_ns
      FROM chosen_facts f
      JOIN chosen_accesses a ON a.id = f.access_id
      JOIN chosen_phases h ON h.id = f.phase_id
      LEFT JOIN instructions i ON i.id = f.instruction_id);

-- `beyond` is the part of a fact that came from there. A stream mostly shows as LFB, so an open
-- level is split like the object's other misses of L1, if there are a few.
UPDATE numa_facts SET beyond = known.part
FROM (SELECT object_id AS id, total(samples * beyond) / total(samples) AS part FROM numa_facts
      WHERE is_cached NOTNULL AND level NOT IN ('L0', 'L1') GROUP BY 1 HAVING sum(samples) >= 5)
     known
WHERE is_cached ISNULL AND known.id = object_id;

-- name: create_uses
-- An object's first user is initialising it until a second one comes (another thread, or itself on
-- another node), if the pages are on its node, and it first touched them or, where no touch was
-- seen, is a main thread.
CREATE TEMP TABLE numa_initialisers AS
SELECT object_id, task_id, until_ns
FROM (SELECT object_id, recording_id, task_id, row_number() OVER users AS turn,
             lead(min(first_ns)) OVER users AS until_ns,
             total(samples * is_local) >= 5 * total(samples * NOT is_local) AS at_home
      FROM numa_facts WHERE object_id IS NOT NULL
      GROUP BY object_id, recording_id, task_id, cpu_node
      WINDOW users AS (PARTITION BY object_id, recording_id ORDER BY min(first_ns)))
WHERE turn = 1 AND at_home AND until_ns IS NOT NULL AND CASE
    WHEN (object_id, recording_id) IN (SELECT object_id, recording_id FROM numa_placers)
    THEN (object_id, task_id) IN (SELECT object_id, task_id FROM numa_touches)
    ELSE task_id IN (SELECT id FROM tasks WHERE tid = pid) END;
CREATE INDEX numa_initialisers_by_object ON numa_initialisers (object_id, task_id);

-- Samples with both nodes, less the local writes of the initialisation, which covers all of an
-- object and so would hide how it is used.
CREATE TEMP VIEW numa_placed AS
SELECT * FROM numa_facts LEFT JOIN numa_initialisers USING (object_id, task_id)
WHERE object_id IS NOT NULL AND is_local IS NOT NULL
  AND (is_local AND writes AND last_ns < until_ns) IS NOT 1;

-- Those of them for which it matters where the page lies.
CREATE TEMP TABLE numa_uses AS
SELECT object_id, recording_id, task_id, cpu_node, mem_node, total(even_samples) AS samples,
       min(min_offset) AS min_offset, max(max_offset) AS max_offset
FROM numa_placed WHERE is_cached = 0
GROUP BY 1, 2, 3, 4, 5;
CREATE INDEX numa_uses_by_object ON numa_uses (object_id, recording_id);

-- name: list_usages
-- One row for each object in each recording. `struct usage` describes the columns.
WITH wholes AS (
    SELECT object_id, recording_id, sum(samples) AS samples,
           total(samples) FILTER (WHERE is_local IS NOT NULL) AS placed,
           total(cost * beyond) FILTER (WHERE NOT is_local) AS remote_cost,
           total(store_cost * beyond) FILTER (WHERE NOT is_local) AS remote_store_cost,
           total(samples) FILTER (WHERE is_cached IS NOT 0) AS not_beyond,
           total(samples) FILTER (WHERE is_cached) AS cached,
           min(coalesce(total(cost * (1 - beyond)) / total(cost), 1),
               total(samples * (1 - beyond)) / total(samples)) AS cached_share
    FROM numa_facts WHERE object_id IS NOT NULL GROUP BY 1, 2),
-- PEBS counts every store but only some loads, so the ratio of their periods is just an upper bound
-- of the writes. Below it, the share of samples has to do.
writing AS (
    SELECT object_id, recording_id,
           min(total(even_samples * writes) / total(even_samples),
               coalesce(total(period * writes) / total(period * (writes IS NOT 1)), 1))
               AS write_share
    FROM numa_placed GROUP BY 1, 2),
sums AS (
    SELECT object_id, u.recording_id, sum(samples) AS used,
           total(samples) FILTER (WHERE cpu_node <> mem_node) AS remote,
           count(DISTINCT task_id) AS threads, max(max_offset) - min(min_offset) AS extent
    FROM numa_uses u GROUP BY 1, 2),
cpus AS (
    SELECT object_id, recording_id, cpu_node AS node, max(samples) AS samples
    FROM (SELECT object_id, recording_id, cpu_node, sum(samples) AS samples
          FROM numa_uses GROUP BY 1, 2, 3)
    GROUP BY 1, 2),
users AS (
    SELECT object_id, recording_id, count(*) AS nodes, group_concat(cpu_node) AS list
    FROM (SELECT object_id, recording_id, cpu_node
          FROM numa_uses JOIN sums USING (object_id, recording_id)
          GROUP BY 1, 2, 3 HAVING sum(samples) * 50 >= used ORDER BY 1, 2, 3)
    GROUP BY 1, 2),
node_memories AS (
    SELECT object_id, u.recording_id, mem_node, sum(samples) AS samples,
           n.node IS NOT NULL AND n.cpus IS NULL AS cpuless
    FROM numa_uses u
    LEFT JOIN node_rows n ON n.recording_id = u.recording_id AND n.node = u.mem_node
    GROUP BY 1, 2, 3),
memories AS (
    SELECT object_id, recording_id, mem_node AS node, max(samples) AS samples
    FROM node_memories GROUP BY 1, 2),
far_memories AS (
    SELECT object_id, recording_id, mem_node AS node, max(samples), sum(samples) AS samples
    FROM node_memories WHERE cpuless GROUP BY 1, 2),
workers AS (
    SELECT object_id, recording_id, max(samples) AS busiest, sum(samples - at_home) AS away
    FROM (SELECT object_id, recording_id, sum(samples) AS samples, max(samples) AS at_home
          FROM (SELECT object_id, recording_id, task_id, sum(samples) AS samples
                FROM numa_uses GROUP BY 1, 2, 3, cpu_node)
          GROUP BY 1, 2, task_id)
    GROUP BY 1, 2),
machines AS (
    SELECT c.id AS recording_id, coalesce(c.page_size, 4096) AS page_size,
           (SELECT count(*) FROM node_rows WHERE recording_id = c.id) = 1 AS one_node,
           t.only_faults, t.sees_writes
    FROM recordings c JOIN recording_traits t ON t.recording_id = c.id)
SELECT w.object_id, w.recording_id, w.samples, w.placed, w.remote_cost,
       w.remote_store_cost, w.not_beyond, w.cached, w.cached_share,
       s.used, s.remote, s.threads, s.extent AS extent_bytes,
       c.node AS cpu_node, 1.0 * c.samples / s.used AS cpu_share,
       u.nodes AS user_count, u.list AS users,
       m.node AS memory_node, 1.0 * m.samples / s.used AS memory_share,
       f.node AS cpuless_node, 1.0 * f.samples / s.used AS cpuless_share,
       r.write_share, 1.0 * k.busiest / s.used AS busiest_thread_share,
       1.0 * k.away / s.used AS away_share,
       h.page_size, h.one_node, h.only_faults, h.sees_writes,
       p.node AS placer_node, p.node_share AS placer_share, p.threads AS placer_threads,
       p.thread AS placer_thread, p.code AS placer_code,
       (SELECT was_full FROM node_rows WHERE recording_id = w.recording_id AND node = p.node)
           AS placer_was_full,
       (SELECT was_full FROM node_rows WHERE recording_id = w.recording_id AND node = c.node)
           AS user_was_full,
       z.resident_bytes, nullif(nullif(z.policy, 'default'), 'local') AS policy, z.moved_bytes,
       z.returned_bytes, z.returns,
       o.kind = 'stack' AS is_stack, o.kind = 'tls' AS is_tls, o.size AS size_bytes, g.language
FROM wholes w
JOIN machines h USING (recording_id)
LEFT JOIN object_rows o ON o.id = w.object_id
LEFT JOIN (SELECT object_id, language, max(samples)
           FROM (SELECT facts.object_id, language, sum(samples) AS samples
                 FROM facts JOIN instruction_names n USING (instruction_id)
                 WHERE language NOTNULL AND NOT in_library GROUP BY 1, 2)
           GROUP BY 1) g USING (object_id)
LEFT JOIN sums s USING (object_id, recording_id)
LEFT JOIN writing r USING (object_id, recording_id)
LEFT JOIN cpus c USING (object_id, recording_id)
LEFT JOIN users u USING (object_id, recording_id)
LEFT JOIN memories m USING (object_id, recording_id)
LEFT JOIN far_memories f USING (object_id, recording_id)
LEFT JOIN workers k USING (object_id, recording_id)
LEFT JOIN numa_residence z USING (object_id, recording_id)
LEFT JOIN numa_placers p USING (object_id, recording_id);
