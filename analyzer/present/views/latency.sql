-- name: create
CREATE TEMP TABLE IF NOT EXISTS latency_events (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE IF NOT EXISTS latencies (object_id, instruction_id, weight, period);
DELETE FROM latency_events;
DELETE FROM latencies;

-- name: choose_events
-- One kind of latency: the metric's, or else the best.
INSERT INTO latency_events
SELECT event_id FROM measures WHERE unit = 3 AND (name, source) = (
    SELECT name, source FROM measures WHERE unit = 3 GROUP BY 1, 2
    ORDER BY max(event_id IN (SELECT event_id FROM chosen_accesses WHERE per_latency)) DESC,
             name = ?1 DESC, min(rank), total(samples) DESC LIMIT 1);

-- name: kind
SELECT coalesce(weight_kind, 'latency') AS kind, (SELECT total(samples) FROM access_sums) AS samples
FROM events WHERE id IN latency_events LIMIT 1;

-- name: read_all
INSERT INTO latencies
SELECT object_id, instruction_id, weight, true_period FROM chosen_rows
WHERE weight > 0 AND event_id IN latency_events;

-- name: read_some
INSERT INTO latencies
SELECT object_id, instruction_id, weight, true_period FROM chosen_rows
WHERE id IN spread_rows AND weight > 0 AND event_id IN latency_events;

-- name: ranking
-- By line if ?1, else by object.
WITH by_level AS (
    SELECT CASE WHEN ?1 THEN coalesce(l.line_id, 0) ELSE f.object_id END AS key, level,
           sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost,
           sum(samples * (op IN ('load', 'update'))) AS loads,
           sum(samples * (op IN ('store', 'update'))) AS stores,
           total(period) FILTER (WHERE level NOTNULL AND op IS NOT 'store') AS served,
           sum(samples * tlb_miss) AS tlb_misses, sum(samples * locked) AS locked,
           sum(samples * hitm) AS hitm,
           total(weighed * tlb_miss) AS tlb_period,
           total(weighed * (tlb_miss NOTNULL)) AS tlb_known,
           total(weighed * locked) AS lock_period, total(weighed * (locked NOTNULL)) AS lock_known,
           sum(1.0 * period * hitm) FILTER (WHERE op IS NOT 'store') AS hitm_period
    -- The period of an event of stores counts something else than that of the loads.
    FROM (SELECT *, iif(is_store_event, 0.0, period) AS weighed
          FROM chosen_sums) f
    LEFT JOIN code_lines l ON l.instruction_id = f.instruction_id
    WHERE key NOTNULL GROUP BY 1, 2),
sums AS (
    SELECT key, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost, sum(loads) AS loads, sum(stores) AS stores,
           sum(tlb_misses) AS tlb_misses, sum(locked) AS locked, sum(hitm) AS hitm,
           total(tlb_period) / total(tlb_known) AS tlb_miss_share,
           total(lock_period) / total(lock_known) AS locked_share,
           sum(hitm_period) / total(served) AS hitm_share,
           total(served * (level IN ('L0', 'L1'))) / total(served) AS l1_share,
           total(served * (level = 'LFB')) / total(served) AS lfb_share,
           total(served * (level = 'L2')) / total(served) AS l2_share,
           total(served * (level = 'L3')) / total(served) AS l3_share,
           total(served * (level = 'RAM')) / total(served) AS ram_share,
           total(served * (level LIKE 'remote%')) / total(served) AS remote_level_share,
           total(served * (level NOT IN ('L0', 'L1', 'LFB', 'L2', 'L3', 'RAM')
                           AND level NOT LIKE 'remote%')) / total(served) AS other_level_share,
           json_group_object(level, samples) FILTER (WHERE level NOTNULL) AS levels
    FROM by_level GROUP BY key),
-- Only a line with inlined library code has several innermost frames to choose from.
hottest AS (
    SELECT line_id AS key, heaviest(instruction_id, cost, samples) AS instruction_id
    FROM chosen_sums CROSS JOIN code_lines USING (instruction_id)
    WHERE ?1 AND EXISTS (SELECT 1 FROM instruction_names WHERE own_file != file) GROUP BY 1),
spreads AS (
    SELECT CASE WHEN ?1 THEN coalesce(l.line_id, 0) ELSE s.object_id END AS key,
           percentile(weight, period, 0.5) AS p50, percentile(weight, period, 0.9) AS p90,
           percentile(weight, period, 0.99) AS p99,
           total(1.0 * weight * period) / total(period) AS mean
    FROM latencies s LEFT JOIN code_lines l ON l.instruction_id = s.instruction_id GROUP BY 1)
SELECT share(cost) AS share, share_error(cost, variance) AS share_error,
       store_share(store_cost) AS store_share, s.*, p50, p90, p99, mean,
       o.id AS object_id, o.kind AS object_kind, o.name AS object, o.variable,
       o.label AS object_label, n.function, n.file, n.line, n.own_function, n.own_file, n.own_line,
       n.module, coalesce(n.label, '[unknown]') AS label, n.place
FROM sums s
LEFT JOIN spreads USING (key)
LEFT JOIN hottest h USING (key)
LEFT JOIN object_labels o ON o.id = key AND NOT ?1
LEFT JOIN line_names n ON n.instruction_id = coalesce(h.instruction_id, key) AND ?1
ORDER BY cost DESC, store_cost DESC, samples DESC, key;
