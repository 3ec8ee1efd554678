-- name: is_unread
SELECT NOT EXISTS (SELECT 1 FROM walks);

-- name: forget_walks
DROP TABLE IF EXISTS temp.machine;
DROP TABLE IF EXISTS temp.hot_walks;

-- name: describe_machine
-- `own_bytes` is the largest cache that a core has to itself, which on x86 is the second level.
-- `large_bytes` is more than a program can count on keeping in the last one, which others share.
-- Of several machines the largest caches count, and without any, those of a recent server.
CREATE TEMP TABLE machine AS
SELECT *, ?1 AS line_bytes, max(4 * own_bytes, last_bytes / 4) AS large_bytes
FROM (SELECT coalesce(max(bytes) FILTER (WHERE level = 1), 48 << 10) AS first_bytes,
             coalesce(max(sets) FILTER (WHERE level = 1), 64) AS first_sets,
             coalesce(max(ways) FILTER (WHERE level = 1), 12) AS first_ways,
             coalesce(max(bytes) FILTER (WHERE level = 2), 2 << 20) AS own_bytes,
             coalesce(max(bytes), 64 << 20) AS last_bytes, count(*) = 0 AS is_assumed
      FROM cache_rows WHERE bytes BETWEEN 1 AND 1 << 40),
     (SELECT coalesce(max(tlb_entries), 2048) AS tlb_entries,
             iif(min(huge_pages) = max(huge_pages), min(huge_pages), NULL) AS huge_pages
      FROM recordings);

-- name: weigh_walks
-- ?1 is the size of a cache line. To the columns of `walks` this adds, among others:
--   cost, samples   and of that cost: `waiting`, and `unjudged` where the working set is unknown
--   loop_set        what a cache has to hold for the loop, with its other objects
--   page_size       that most of the cost is on
--   code, language  of its costliest instruction
CREATE TEMP TABLE hot_walks AS
WITH sums AS (
    SELECT walk_id, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost, total(cost) FILTER (WHERE op = 'store') AS in_stores,
           -- Where the hardware names a level, it settles whether the core's caches missed.
           total(cost) FILTER (WHERE level NOTNULL AND level NOT IN ('LFB', 'L1 miss', 'cache'))
               AS leveled,
           total(cost) FILTER (WHERE level NOT IN ('LFB', 'L1 miss', 'cache', 'L0', 'L1', 'L2'))
               AS missed,
           total(cost * tlb_miss) / total(cost) FILTER (WHERE tlb_miss NOTNULL) AS tlb_miss_share,
           total(cost * straddling) AS split, total(cost * straddling * locked) AS locked_split,
           heaviest(page_size, cost, samples) AS page_size,
           heaviest(f.instruction_id, cost, samples) AS instruction_id
    FROM chosen_sums f
    CROSS JOIN walk_steps s ON s.instruction_id = f.instruction_id AND s.object_id = f.object_id
    WHERE f.part IS NOT 'spin' GROUP BY 1),
sized AS (
    SELECT w.*, s.*,
           coalesce(line_set, object_line_set,
                    CASE WHEN o.size <= own_bytes OR o.kind = 'stack' THEN ?1 END) AS own_set
    FROM machine, sums s CROSS JOIN walks w ON w.id = s.walk_id
    CROSS JOIN object_rows o ON o.id = w.object_id),
laps AS (
    SELECT loop_id, total(own_set) AS loop_set, total(lines) AS lines
    FROM (SELECT loop_id, max(own_set) AS own_set,
                 total(lap_bytes * NOT is_repeated) / ?1 AS lines
          FROM sized WHERE loop_id NOTNULL GROUP BY loop_id, object_id)
    GROUP BY 1),
placed AS (
    SELECT s.*, l.is_loop, l.instructions, l.is_leaf, l.searches, l.prefetches, lines AS lap_lines,
           l.function AS loop_function, l.file AS loop_file, l.line AS loop_line,
           basename(l.file) || ':' || l.line AS loop_place,
           (SELECT basename(file) || ':' || line FROM loops WHERE id = reuser_id) AS outer_place,
           iif(own_set > first_bytes, max(coalesce(loop_set, 0), own_set), own_set) AS loop_set,
           -- A prefetcher hides a scan's misses behind work: about 32 instructions for a line from
           -- memory, and 6 for one from the last cache.
           CASE WHEN lap_bytes ISNULL OR stride >= 4096 THEN 1.0
                WHEN is_repeated THEN 0.1
                ELSE min(iif(loop_set > large_bytes, 32, 6) * lines / l.instructions, 1)
           END AS exposed
    FROM machine, sized s LEFT JOIN loops l ON l.id = s.loop_id LEFT JOIN laps USING (loop_id))
SELECT p.*,
       missed + (cost - leveled) * exposed
           * coalesce(max(min(1.0 * loop_set / own_bytes - 1, 1), 0), 0) AS waiting,
       (cost - leveled) * (own_set ISNULL) AS unjudged,
       function_stem(n.label) || coalesce(' (' || n.place || ')', '') AS code,
       i.language, i.in_library
FROM machine, placed p
LEFT JOIN line_names n ON n.instruction_id = p.instruction_id
LEFT JOIN instruction_names i ON i.instruction_id = p.instruction_id;
