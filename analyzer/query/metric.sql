-- name: remove
DROP TABLE IF EXISTS temp.access_sums;
DROP TABLE IF EXISTS temp.measures;
DROP TABLE IF EXISTS temp.chosen_accesses;

-- name: measure
-- Over the whole capture, so that a filter does not change what is measured.
CREATE TEMP TABLE access_sums AS
SELECT a.id AS access_id, a.event_id, a.op, a.addr_quality IS NOT NULL AS addressed,
       f.samples, f.period, f.latency
FROM (SELECT access_id, sum(samples) AS samples, total(period) AS period, total(latency) AS latency
      FROM facts GROUP BY 1) f
JOIN accesses a ON a.id = f.access_id
JOIN events e ON e.id = a.event_id AND NOT e.first_touch;

-- A row for each way to count each event. Rows of one name and one source can be added.
-- `unit` is an enum metric_unit. Of one source's measures, the lowest `rank` is the default.
CREATE TEMP TABLE measures AS
WITH sums AS (
    SELECT e.id AS event_id, e.source, coalesce(e.name, 'events') AS event,
           coalesce(e.weight_kind, 'latency') AS weight_kind,
           e.source = 'timer' OR e.name GLOB 'cpu-clock*' OR e.name GLOB 'task-clock*' AS is_time,
           total(samples) AS samples, total(samples * addressed) AS addressed,
           total(latency) AS latency, total(latency * (op IS NOT 'store')) AS load_latency
    FROM events e LEFT JOIN access_sums s ON s.event_id = e.id
    WHERE NOT e.first_touch GROUP BY e.id)
SELECT event_id, source, samples, addressed, 3 AS unit, iif(load_latency, 1, 3) AS rank,
       replace(weight_kind, ' ', '-') AS name, weight_kind || ' x period' AS description
FROM sums WHERE latency > 0
UNION ALL
SELECT event_id, source, samples, addressed, CASE WHEN is_time THEN 2 ELSE 1 END, 2,
       CASE WHEN is_time THEN 'time' WHEN source IN ('pebs', 'watch') THEN 'accesses'
            WHEN source = 'faults' THEN 'faults' ELSE event END,
       CASE WHEN is_time THEN 'CPU time' WHEN source = 'pebs' THEN 'accesses, weighted by period'
            WHEN source = 'watch' THEN 'watched accesses' WHEN source = 'faults' THEN 'page faults'
            ELSE event || ' events' END
FROM sums
UNION ALL
SELECT event_id, source, samples, addressed, 1, 4, event, event || ' events'
FROM sums WHERE source = 'pebs';

-- name: best
-- The source that says most about data, and then its best measure.
SELECT name, description, source, unit FROM measures m
WHERE ?1 IS NULL OR name = ?1 OR (?1 = 'latency' AND unit = 3)
GROUP BY source, name
ORDER BY (SELECT total(addressed) FROM measures WHERE source = m.source AND rank = 2) DESC,
         (SELECT total(samples) FROM measures WHERE source = m.source AND rank = 2) DESC,
         min(rank), total(addressed) DESC, total(samples) DESC, min(event_id)
LIMIT 1;

-- name: choices
SELECT group_concat(name, ', ') AS choices FROM (
    SELECT name FROM (SELECT name, rank FROM measures WHERE samples UNION ALL SELECT 'samples', 5)
    GROUP BY name ORDER BY min(rank), name);

-- name: create_accesses
CREATE TEMP TABLE chosen_accesses (
    id INTEGER PRIMARY KEY, recording_id INTEGER, event_id INTEGER, op TEXT, level TEXT,
    hitm INTEGER, tlb_miss INTEGER, locked INTEGER, data_src INTEGER, addr_quality TEXT,
    cpu_node INTEGER, mem_node INTEGER, node_gap TEXT, source TEXT, event_period INTEGER,
    weight_kind TEXT, per_sample REAL, per_period REAL, per_latency REAL, per_store REAL,
    countable INTEGER, remote INTEGER);

-- name: choose_accesses
-- ?1 name, ?2 source, ?3 unit. Faults and watched accesses are countable: period 1 sees them all.
INSERT INTO chosen_accesses
SELECT a.id, e.recording_id, a.event_id, a.op, a.level, a.hitm, a.tlb_miss, a.locked, a.data_src,
       a.addr_quality, a.cpu_node, a.mem_node, a.node_gap, e.source, e.period, e.weight_kind,
       ?3 = 0, counted AND ?3 IN (1, 2), counted AND ?3 = 3,
       e.source IS ?2 AND a.op IS 'store', e.source IN ('faults', 'watch'),
       CASE WHEN e.node_count > 1 THEN a.cpu_node != a.mem_node END
FROM accesses a
JOIN (SELECT *, id IN (SELECT event_id FROM measures WHERE name = ?1 AND source = ?2) AS counted,
             (SELECT count(*) FROM node_rows WHERE recording_id = events.recording_id) AS node_count
      FROM events) e ON e.id = a.event_id AND NOT e.first_touch;

-- name: left_out
-- The samples to which the metric gives no cost, and whether that is so for all stores.
SELECT total(s.samples * a.per_store) > 0 AND NOT total(s.latency * a.per_latency * a.per_store)
           AND max(a.per_latency) AS omits_stores,
       total(s.samples * NOT (a.per_sample OR a.per_period OR a.per_latency)) AS costless,
       total(s.samples * a.per_store * NOT a.per_latency) AS costless_stores
FROM access_sums s JOIN chosen_accesses a ON a.id = s.access_id;
