-- name: remove
DROP TABLE IF EXISTS temp.access_sums;
DROP TABLE IF EXISTS temp.measures;
DROP TABLE IF EXISTS temp.chosen_accesses;
DROP VIEW IF EXISTS temp.recording_traits;

-- name: measure
-- Over the whole capture, so that a filter does not change what is measured.
CREATE TEMP TABLE access_sums AS
SELECT a.id AS access_id, a.event_id, a.op, a.addr_quality IS NOT NULL AS addressed,
       f.samples, f.period, f.latency
FROM (SELECT access_id, sum(samples) AS samples, total(period) AS period, total(latency) AS latency
      FROM capture_sums GROUP BY 1) f
JOIN accesses a ON a.id = f.access_id
JOIN events e ON e.id = a.event_id AND NOT e.first_touch;

-- A row for each way to count each event. Rows of one name and one source can be added.
-- `unit` is an enum metric_unit. Of one source's measures, the lowest `rank` is the default:
-- 1 for the latency of loads, 2 for periods, 3 for what only stores have, 4 for one event alone.
-- Where stores are an event of their own, their period counts every store, and that of the loads
-- only a few slow ones. So `accesses` is then the loads, unless there are none.
CREATE TEMP TABLE measures AS
WITH sums AS (
    SELECT e.id AS event_id, e.source, coalesce(e.name, 'events') AS event,
           coalesce(e.weight_kind, 'latency') AS weight_kind,
           e.measures_time, e.counts_accesses, e.counts_faults, e.watches_range,
           CASE WHEN e.counts_accesses AND NOT e.watches_range
                THEN iif(e.sees_writes, 'stores', 'loads') END AS only,
           total(samples) AS samples, total(samples * addressed) AS addressed,
           total(latency) AS latency, total(latency * (op IS NOT 'store')) AS load_latency
    FROM events e LEFT JOIN access_sums s ON s.event_id = e.id
    WHERE NOT e.first_touch GROUP BY e.id)
SELECT event_id, source, samples, addressed, 3 AS unit, iif(load_latency, 1, 3) AS rank,
       replace(weight_kind, ' ', '-') AS name, weight_kind || ' x period' AS description
FROM sums WHERE latency > 0
UNION ALL
SELECT event_id, source, samples, addressed, iif(measures_time, 2, 1), 2,
       CASE WHEN measures_time THEN 'time' WHEN counts_accesses THEN 'accesses'
            WHEN counts_faults THEN 'faults' ELSE event END,
       CASE WHEN measures_time THEN 'CPU time'
            WHEN only NOTNULL THEN only || ', weighted by period'
            WHEN counts_accesses THEN 'watched accesses'
            WHEN counts_faults THEN 'page faults' ELSE event || ' events' END
FROM (SELECT *, first_value(only) OVER (PARTITION BY source, only ISNULL ORDER BY samples = 0, only)
                    AS foremost
      FROM sums)
WHERE only IS foremost
UNION ALL
SELECT event_id, source, samples, addressed, 1, 3 + (only = 'loads'), only,
       only || ', weighted by period'
FROM sums WHERE only NOTNULL
UNION ALL
SELECT event_id, source, samples, addressed, 1, 4, event, event || ' events'
FROM sums WHERE only NOTNULL;

-- name: best
-- The source that says most about data, and then its best measure.
WITH sources AS (
    SELECT source, total(addressed) AS all_addressed, total(samples) AS all_samples
    FROM (SELECT DISTINCT event_id, source, samples, addressed FROM measures) GROUP BY 1)
SELECT name, description, source, unit FROM measures JOIN sources USING (source)
WHERE ?1 IS NULL OR lower(name) = lower(?1) OR (lower(?1) = 'latency' AND unit = 3)
GROUP BY source, name
ORDER BY all_addressed DESC, all_samples DESC, min(rank), total(addressed) DESC,
         total(samples) DESC, min(event_id)
LIMIT 1;

-- name: choices
SELECT group_concat(name, ', ') AS choices FROM (
    SELECT name FROM (SELECT name, rank FROM measures WHERE samples UNION ALL SELECT 'samples', 5)
    GROUP BY name ORDER BY min(rank), name);

-- name: traits
-- Of the events that come from source ?1.
SELECT max(measures_time) AS measures_time, max(counts_faults) AS counts_faults,
       max(counts_exactly) AS counts_exactly, max(watches_range) AS watches_range,
       EXISTS (SELECT 1 FROM instructions WHERE ip < 0) AS samples_kernel
FROM events WHERE source = ?1 AND NOT first_touch;

-- name: create_accesses
-- report.h describes both.
CREATE TEMP TABLE chosen_accesses (
    id INTEGER PRIMARY KEY, recording_id INTEGER, event_id INTEGER, op TEXT, level TEXT,
    hitm INTEGER, tlb_miss INTEGER, locked INTEGER, data_src INTEGER, addr_quality TEXT,
    cpu_node INTEGER, mem_node INTEGER, node_gap TEXT, part TEXT, event_period INTEGER,
    weight_kind TEXT, per_sample REAL, per_period REAL, per_latency REAL, per_store REAL,
    remote INTEGER, measures_time INTEGER, counts_accesses INTEGER, counts_faults INTEGER,
    counts_exactly INTEGER, watches_range INTEGER, needs_recovery INTEGER, sees_writes INTEGER,
    mean_period REAL, page_size INTEGER);

CREATE TEMP VIEW recording_traits AS
SELECT id AS recording_id,
       id IN (SELECT recording_id FROM chosen_accesses WHERE sees_writes) AS sees_writes,
       id IN (SELECT recording_id FROM events WHERE counts_faults AND NOT first_touch)
           AND id NOT IN (SELECT recording_id FROM chosen_accesses
                          WHERE addr_quality NOTNULL AND NOT counts_faults) AS only_faults
FROM recordings;

-- name: choose_accesses
-- ?1 is the metric's name, ?2 its source and ?3 its unit.
INSERT INTO chosen_accesses
SELECT a.id, e.recording_id, a.event_id, a.op, a.level, a.hitm, a.tlb_miss, a.locked, a.data_src,
       a.addr_quality, a.cpu_node, a.mem_node, a.node_gap, a.part,
       e.period AS event_period, e.weight_kind,
       ?3 = 0 AS per_sample, counted AND ?3 IN (1, 2) AS per_period,
       counted AND ?3 = 3 AS per_latency, e.source IS ?2 AND a.op IS 'store' AS per_store,
       CASE WHEN e.node_count > 1 THEN a.cpu_node != a.mem_node END AS remote,
       e.measures_time, e.counts_accesses, e.counts_faults, e.counts_exactly, e.watches_range,
       e.needs_recovery,
       -- An event that samples stores shows them only where it tells a store from a load.
       a.op IS 'store' OR (e.sees_writes AND a.op NOTNULL) AS sees_writes,
       m.mean_period, a.page_size
FROM accesses a
LEFT JOIN (SELECT event_id, total(period) / total(samples) AS mean_period FROM access_sums
           GROUP BY 1) m USING (event_id)
JOIN (SELECT *, id IN (SELECT event_id FROM measures WHERE name = ?1 AND source = ?2) AS counted,
             (SELECT count(*) FROM node_rows WHERE recording_id = events.recording_id) AS node_count
      FROM events) e ON e.id = a.event_id AND NOT e.first_touch;

-- name: left_out
-- The samples to which the metric gives no cost, and whether that is so for all stores.
SELECT total(s.samples * a.per_store) > 0
           AND NOT total(a.per_store * (a.per_sample + a.per_period + s.latency * a.per_latency))
           AS omits_stores,
       total(s.samples * NOT (a.per_sample OR a.per_period OR a.per_latency)) AS costless,
       total(s.samples * a.per_store * NOT a.per_latency) AS costless_stores
FROM access_sums s JOIN chosen_accesses a ON a.id = s.access_id;
