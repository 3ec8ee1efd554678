-- name: gather
-- The types that hold the studied one, itself among them, and where.
CREATE TEMP TABLE IF NOT EXISTS type_hosts (type_id, base, instances);
-- Which of its fields each field of a host is.
CREATE TEMP TABLE IF NOT EXISTS type_fields (host_field_id INTEGER PRIMARY KEY, field_id);
CREATE TEMP TABLE IF NOT EXISTS type_uses (field_id, task_id, object_id, host_id, samples, cost,
                                           variance, store_cost, loads, stores, writes,
                                           first_ns, last_ns);
-- The walks that have most of its cost, with each field that they touch.
CREATE TEMP TABLE IF NOT EXISTS type_walks (walk_id, pattern, field_id);
DELETE FROM type_walks;
DELETE FROM type_hosts;
DELETE FROM type_fields;
DELETE FROM type_uses;

-- name: gather_hosts
-- The limit ends a cycle in a damaged capture.
INSERT INTO type_hosts
WITH RECURSIVE up (type_id, base, instances) AS (
    SELECT ?1, 0, 1
    UNION ALL
    SELECT p.type_id, p.offset + up.base, up.instances * coalesce(p.size / p.element_size, 1)
    FROM up JOIN inner_parts p ON p.inner_type_id = up.type_id LIMIT 256)
SELECT * FROM up;

-- name: gather_fields
INSERT OR IGNORE INTO type_fields
SELECT id, iif(type_id = ?1, id, (SELECT d.id FROM field_rows d
                                  WHERE d.type_id = ?1 AND d.offset <= at AND d.in_union ISNULL
                                  ORDER BY d.offset DESC LIMIT 1))
FROM (SELECT f.id, f.type_id, f.offset - h.base AS at
      FROM type_hosts h CROSS JOIN field_rows f ON f.type_id = h.type_id)
WHERE type_id = ?1 OR (at >= 0 AND at < (SELECT size FROM types WHERE id = ?1));

-- name: gather_type
-- A union is laid out as a whole, so the uses of its members are its own.
INSERT INTO type_uses
SELECT m.field_id, f.task_id, f.object_id, f.type_id, sum(samples), total(cost), total(variance),
       total(store_cost), sum(samples * (op IN ('load', 'update'))),
       sum(samples * (op IN ('store', 'update'))),
       total(samples * (op IN ('store', 'update') OR writes_back)), min(first_ns), max(last_ns)
FROM chosen_facts f
LEFT JOIN type_fields m ON m.host_field_id = coalesce(
    (SELECT min(union_id) FROM union_members
     WHERE instruction_id = f.instruction_id AND field_id = f.field_id), f.field_id)
WHERE f.type_id IN (SELECT type_id FROM type_hosts) AND (f.type_id = ?1 OR m.field_id NOTNULL)
GROUP BY 1, 2, 3, 4;

-- name: gather_walks
-- A lesser loop that only fills in every field must not set the order.
INSERT INTO type_walks
WITH own AS (SELECT * FROM hot_walks WHERE type_id IN (SELECT type_id FROM type_hosts))
SELECT w.id, pattern, m.field_id
FROM own w CROSS JOIN walk_fields u ON u.walk_id = w.id
CROSS JOIN type_fields m ON m.host_field_id = u.field_id
WHERE loop_id NOTNULL
  AND cost >= (SELECT max(cost) FROM own) * iif(in_stores > cost / 2, 0.5, 0.1);

-- name: scans_fit
-- Whether those are all scans, of which none touches more than ?1 lines of ?2 bytes. Their fields
-- may lie on different lines, but no scan then fetches one that another order would spare it.
SELECT min(is_scan AND lines <= ?1)
FROM (SELECT pattern IS 'sequential' OR pattern IS 'stride' AS is_scan,
             count(DISTINCT offset / ?2) AS lines
      FROM type_walks JOIN field_rows f ON f.id = field_id GROUP BY walk_id);

-- name: type
-- ?2 is the size of a cache line. The host is the type that most of its cost was found in.
SELECT y.name AS type, y.size, y.alignment, (y.size + ?2 - 1) / ?2 AS cache_lines,
       share(u.cost) AS share, coalesce(u.samples, 0) AS samples, y.id AS type_id, y.language,
       y.is_own, y.is_partial,
       o.id AS object_id, o.name AS object, o.variable, o.label AS object_label,
       (SELECT sum(size) FROM object_rows WHERE id IN (SELECT object_id FROM type_uses))
           AS data_bytes,
       -- Where the loops were not read, the size of its objects has to do.
       coalesce((SELECT total(waiting + unjudged) / total(cost) FROM hot_walks
                 WHERE type_id IN (SELECT type_id FROM type_hosts)),
                (SELECT sum(size) > (SELECT own_bytes FROM machine) FROM object_rows
                 WHERE id IN (SELECT object_id FROM type_uses))) AS waiting_part,
       h.size AS host_size, h.alignment AS host_alignment,
       (SELECT total(instances) FROM type_hosts WHERE type_id = h.id) AS host_instances,
       -- Where its blocks are not known, each may hold just one.
       coalesce((SELECT iif(kind = 'heap', bytes / blocks, 0) FROM object_rows WHERE id = o.id),
                h.size) AS block_bytes
FROM types y,
     (SELECT sum(samples) AS samples, total(cost) AS cost,
             heaviest(object_id, cost, samples) AS object_id,
             heaviest(host_id, cost, samples) AS host_id FROM type_uses) u
LEFT JOIN object_labels o ON o.id = u.object_id
LEFT JOIN types h ON h.id = u.host_id
WHERE y.id = ?1;

-- name: fields
-- `weight` is a field's part of the type: of its cost, or of its stores where those have none.
-- `heat` is that, but NULL if it has no samples, and 0 with too few to matter: an array that spans
-- lines of ?2 bytes, or a field that is only written, has some just from being filled once. Only the
-- first access to a line waits, so a field that a main loop touches is hot whatever its samples.
-- The bounds keep a damaged capture's numbers out of the arithmetic on offsets.
WITH weighed AS (
SELECT d.id, share(u.cost) AS share, CASE WHEN u.samples THEN share(u.cost) END AS shown_share,
       share_error(u.cost, u.variance) AS share_error,
       CASE WHEN u.samples THEN store_share(u.store_cost) END AS store_share,
       y.name AS type, d.name AS field, d.type_name AS field_type, d.offset, d.size,
       d.bit_offset, d.bit_size, d.name || coalesce(':' || d.bit_size, '') AS label,
       coalesce(u.samples, 0) AS samples, coalesce(u.loads, 0) AS loads,
       coalesce(u.stores, 0) AS stores, coalesce(u.threads, 0) AS threads,
       nullif(u.loads, 0) AS shown_loads, nullif(u.stores, 0) AS shown_stores,
       u.threads AS shown_threads, u.writes,
       d.id IN (SELECT field_id FROM type_walks) AS is_touched,
       max(coalesce(u.cost / a.cost, 0),
           iif(store_share(1) ISNULL, 0, coalesce(u.store_cost / a.store_cost, 0)))
           AS weight,
       d.member, d.member_type_name AS member_type, d.member_offset, d.member_size,
       d.member_alignment, d.movable,
       (SELECT max(hi) FROM field_ranges r WHERE r.type_id = ?1 AND r.field_id = d.id AND hi > 0
        AND r.lo BETWEEN d.member_offset AND d.member_offset + d.member_size) AS last_end
FROM types y
CROSS JOIN field_rows d ON d.type_id = y.id AND d.in_union ISNULL
CROSS JOIN (SELECT total(cost) AS cost, total(store_cost) AS store_cost FROM type_uses) a
LEFT JOIN (SELECT field_id, sum(samples) AS samples, total(cost) AS cost,
                  total(variance) AS variance, total(store_cost) AS store_cost, sum(loads) AS loads,
                  sum(stores) AS stores, total(writes) AS writes, count(DISTINCT task_id) AS threads
           FROM type_uses GROUP BY 1) u ON u.field_id = d.id
WHERE y.id = ?1 AND d.offset BETWEEN 0 AND 1 << 40 AND d.size BETWEEN 0 AND 1 << 40)
SELECT *, CASE WHEN samples = 0 THEN NULL
               WHEN samples < 3 OR ((last_end - offset > ?2 OR NOT loads) AND weight < 0.05) THEN 0.0
               ELSE weight END AS heat
FROM weighed ORDER BY offset, id;

-- name: divided_writers
-- Whether one thread writes a busy field while another is busy with a different one: not before,
-- as one that sets the data up. Unless ?1, the other must also leave the written field alone, or
-- they just do the same work.
WITH uses AS (
    SELECT field_id, task_id, sum(samples) AS samples, total(writes) AS writes,
           min(first_ns) AS first_ns, max(last_ns) AS last_ns
    FROM type_uses WHERE field_id NOTNULL GROUP BY 1, 2),
busy AS (SELECT * FROM uses WHERE samples * 20 >= (SELECT max(samples) FROM uses)
         ORDER BY samples DESC LIMIT 256)
SELECT EXISTS (
    SELECT 1 FROM busy w JOIN busy other ON other.task_id != w.task_id
                                         AND other.field_id != w.field_id
    WHERE w.writes * 4 >= w.samples
      AND (w.first_ns > other.last_ns OR w.last_ns < other.first_ns) IS NOT TRUE
      AND (?1 OR NOT EXISTS (SELECT 1 FROM uses
                             WHERE task_id = other.task_id AND field_id = w.field_id)));

-- name: hot_types
-- The ?1 hottest types of the user's own with a share of at least ?2, alone or inside others. They
-- are larger than ?3 bytes, and lie within type ?4 unless that is NULL.
WITH RECURSIVE costs AS (
    SELECT f.type_id, f.offset, cost
    FROM (SELECT field_id, total(cost) AS cost FROM chosen_sums WHERE field_id NOTNULL GROUP BY 1)
    CROSS JOIN field_rows f ON f.id = field_id),
down (type_id, offset, cost, depth, is_within) AS (
    SELECT *, 0, ?4 ISNULL FROM costs
    UNION ALL
    SELECT p.inner_type_id, d.offset - p.offset, cost, depth + 1, is_within OR d.type_id = ?4
    FROM down d JOIN inner_parts p ON p.type_id = d.type_id AND p.inner_type_id NOTNULL
    WHERE d.offset >= p.offset AND d.offset - p.offset < coalesce(p.element_size, p.size)
      AND depth < 16 LIMIT 100000)
SELECT type_id FROM down
WHERE is_within AND type_id IN (SELECT id FROM types WHERE size > ?3 AND is_own)
GROUP BY 1 HAVING share(total(cost)) >= ?2 ORDER BY total(cost) DESC, max(depth) DESC LIMIT ?1;
