-- name: create_usage
DROP TABLE IF EXISTS temp.numa_open_levels;
DROP TABLE IF EXISTS temp.numa_initialisers;
DROP TABLE IF EXISTS temp.numa_placed;
DROP TABLE IF EXISTS temp.numa_routes;

-- A stream mostly shows as LFB, so a level that leaves open whether the data came from beyond the
-- caches is split like the object's other misses of L1, if there are a few.
CREATE TEMP TABLE numa_open_levels (id INTEGER PRIMARY KEY, beyond REAL);
INSERT INTO numa_open_levels
SELECT object_id, total(samples * NOT is_cached) / total(samples) FROM chosen_sums
WHERE object_id NOTNULL AND is_cached NOTNULL AND level NOT IN ('L0', 'L1')
GROUP BY 1 HAVING sum(samples) >= 5;

-- `beyond` is the part of a row that came from beyond the caches. Rows are as in chosen_sums.
CREATE TEMP VIEW IF NOT EXISTS numa_facts AS
SELECT object_id, recording_id, task_id, cpu_node, placed_node AS mem_node,
       placed_node = cpu_node AS is_local, is_cached,
       coalesce(1.0 - is_cached, (SELECT beyond FROM numa_open_levels WHERE id = object_id))
           AS beyond,
       samples, period, cost, store_cost, variance, first_ns,
       CASE WHEN latency > 0 AND is_cached = 0 AND op IS NOT 'store'
                 AND event_id IN (SELECT event_id FROM chosen_accesses WHERE per_latency)
            THEN latency END AS latency
FROM chosen_sums;

CREATE TEMP TABLE numa_initialisers (
    object_id INTEGER, task_id INTEGER, until_ns INTEGER, PRIMARY KEY (object_id, task_id)
) WITHOUT ROWID;

-- Samples with both nodes, less the local writes of the initialisation, which covers all of an
-- object and so would hide how it is used. `used` and the offsets are of those that came from
-- beyond the caches, for which it matters where the page lies.
CREATE TEMP TABLE numa_placed (
    object_id INTEGER, recording_id INTEGER, task_id INTEGER, cpu_node INTEGER, mem_node INTEGER,
    samples, even_samples, even_writes, write_period, read_period, used, min_offset, max_offset,
    PRIMARY KEY (object_id, recording_id, task_id, cpu_node, mem_node)
) WITHOUT ROWID;

CREATE TEMP VIEW IF NOT EXISTS numa_uses AS
SELECT object_id, recording_id, task_id, cpu_node, mem_node, used AS samples, min_offset, max_offset
FROM numa_placed WHERE used NOTNULL;

-- numa_placed over all threads.
CREATE TEMP TABLE numa_routes (
    object_id INTEGER, recording_id INTEGER, cpu_node INTEGER, mem_node INTEGER, even_samples,
    even_writes, write_period, read_period, used, min_offset, max_offset);

-- name: has_one_node
-- Then no verdict depends on how an object is used.
SELECT NOT EXISTS (SELECT 1 FROM recordings c
                   WHERE (SELECT count(*) FROM node_rows WHERE recording_id = c.id) != 1)
   AND NOT EXISTS (SELECT 1 FROM accesses
                   WHERE cpu_node <> mem_node OR refault IN ('hint', 'move', 'return'));

-- name: fill_uses
-- An object's first user is initialising it until a second one comes (another thread, or itself on
-- another node), if the pages are on its node, and it first touched them or, where no touch was
-- seen, is a main thread.
INSERT OR IGNORE INTO numa_initialisers
WITH firsts AS (
    SELECT object_id, recording_id, task_id, cpu_node, min(first_ns) FROM chosen_sums
    WHERE object_id NOTNULL GROUP BY 1, 2),
turns AS (
    SELECT f.object_id, f.recording_id, u.task_id,
           min(f.first_ns) FILTER (WHERE f.task_id != u.task_id OR f.cpu_node IS NOT u.cpu_node)
               AS until_ns,
           total(f.samples * iif(f.placed_node = f.cpu_node, 1, -5))
               FILTER (WHERE f.task_id = u.task_id AND f.cpu_node = u.cpu_node
                         AND f.placed_node NOTNULL) >= 0 AS at_home
    FROM chosen_sums f CROSS JOIN firsts u USING (object_id, recording_id) GROUP BY 1, 2)
SELECT object_id, u.task_id, until_ns
FROM turns u LEFT JOIN numa_placers p USING (object_id, recording_id)
WHERE at_home AND until_ns NOTNULL
  AND coalesce(instr(p.task_ids, ',' || u.task_id || ','),
               (SELECT tid = pid FROM tasks WHERE id = u.task_id));

INSERT OR IGNORE INTO numa_placed
SELECT object_id, recording_id, task_id, cpu_node, placed_node, sum(samples), total(even_samples),
       total(even_samples) FILTER (WHERE writes), total(period) FILTER (WHERE writes),
       total(period) FILTER (WHERE writes IS NOT 1), sum(even_samples) FILTER (WHERE is_cached = 0),
       min(min_offset) FILTER (WHERE is_cached = 0), max(max_offset) FILTER (WHERE is_cached = 0)
FROM (SELECT *, op IN ('store', 'update') OR writes_back AS writes FROM chosen_facts)
LEFT JOIN numa_initialisers USING (object_id, task_id)
WHERE object_id NOTNULL AND placed_node NOTNULL AND cpu_node NOTNULL
  AND (last_ns < until_ns AND placed_node = cpu_node AND writes) IS NOT 1
GROUP BY 1, 2, 3, 4, 5;

INSERT INTO numa_routes
SELECT object_id, recording_id, cpu_node, mem_node, total(even_samples), total(even_writes),
       total(write_period), total(read_period), sum(used), min(min_offset), max(max_offset)
FROM numa_placed GROUP BY 1, 2, 3, 4;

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
           min(total(even_writes) / total(even_samples),
               coalesce(total(write_period) / total(read_period), 1)) AS write_share
    FROM numa_routes GROUP BY 1, 2),
uses AS (
    SELECT object_id, recording_id, cpu_node, mem_node, used AS samples, min_offset, max_offset
    FROM numa_routes WHERE used NOTNULL),
sums AS (
    SELECT object_id, u.recording_id, sum(samples) AS used,
           total(samples) FILTER (WHERE cpu_node <> mem_node) AS remote,
           max(max_offset) - min(min_offset) AS extent
    FROM uses u GROUP BY 1, 2),
cpus AS (
    SELECT object_id, recording_id, cpu_node AS node, max(samples) AS samples
    FROM (SELECT object_id, recording_id, cpu_node, sum(samples) AS samples
          FROM uses GROUP BY 1, 2, 3)
    GROUP BY 1, 2),
users AS (
    SELECT object_id, recording_id, count(*) AS nodes, group_concat(cpu_node) AS list
    FROM (SELECT object_id, recording_id, cpu_node
          FROM uses JOIN sums USING (object_id, recording_id)
          GROUP BY 1, 2, 3 HAVING sum(samples) * 50 >= used ORDER BY 1, 2, 3)
    GROUP BY 1, 2),
node_memories AS (
    SELECT object_id, u.recording_id, mem_node, sum(samples) AS samples,
           n.node IS NOT NULL AND n.cpus IS NULL AS cpuless
    FROM uses u
    LEFT JOIN node_rows n ON n.recording_id = u.recording_id AND n.node = u.mem_node
    GROUP BY 1, 2, 3),
memories AS (
    SELECT object_id, recording_id, mem_node AS node, max(samples) AS samples
    FROM node_memories GROUP BY 1, 2),
far_memories AS (
    SELECT object_id, recording_id, mem_node AS node, max(samples), sum(samples) AS samples
    FROM node_memories WHERE cpuless GROUP BY 1, 2),
workers AS (
    SELECT object_id, recording_id, count(*) AS threads, max(samples) AS busiest,
           sum(samples - at_home) AS away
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
       s.used, s.remote, k.threads, s.extent AS extent_bytes,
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
           FROM (SELECT f.object_id, language, sum(samples) AS samples
                 FROM capture_sums f CROSS JOIN instruction_names n USING (instruction_id)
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
