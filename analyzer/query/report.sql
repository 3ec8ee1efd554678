-- name: remove
DROP VIEW IF EXISTS temp.chosen_rows;
DROP TABLE IF EXISTS temp.hidden_objects;

-- name: create
-- The heap tracker is not the program's data, so its samples count as in no object unless --object
-- asks for it. Of two columns with one name, the first holds: here, not the one that `*` brings.
CREATE TEMP TABLE hidden_objects (id INTEGER PRIMARY KEY);
INSERT INTO hidden_objects
SELECT id FROM object_rows WHERE name = '[loadstone''s heap tracker]' AND id NOT IN chosen_objects;

CREATE TEMP VIEW chosen_rows AS
SELECT *, cost * cost * (1 - 1.0 * counts_exactly / true_period) AS variance,
       true_period * per_store AS store_cost, true_period / mean_period AS relative_period
FROM (SELECT iif(s.object_id IN hidden_objects, NULL, s.object_id) AS object_id,
             iif(s.object_id IN hidden_objects, NULL, s.type_id) AS type_id,
             iif(s.object_id IN hidden_objects, NULL, s.field_id) AS field_id,
             s.*, a.recording_id, a.event_id, a.op, a.level, a.hitm, a.tlb_miss, a.locked,
             a.addr_quality, a.cpu_node, a.mem_node, a.remote, a.weight_kind, a.counts_exactly,
             a.page_size, a.per_store, a.mean_period,
             coalesce(s.period, a.event_period, 1) AS true_period,
             a.per_sample + coalesce(s.period, a.event_period, 1)
                 * (a.per_period + coalesce(s.weight, 0) * a.per_latency) AS cost
      FROM filtered_rows s CROSS JOIN chosen_accesses a ON a.id = s.access_id);

-- name: totals
SELECT total(samples) AS samples,
       total(samples) FILTER (WHERE addr_quality IS NOT NULL) AS addressed,
       total(samples) FILTER (WHERE object_id IS NOT NULL OR is_hidden) AS resolved,
       total(cost) FILTER (WHERE is_hidden) AS hidden_cost,
       total(samples) FILTER (WHERE type_id IS NOT NULL) AS typed,
       round(total(even_samples) FILTER (WHERE cost > 0)) AS costly,
       total(cost) AS cost, total(variance) AS variance, total(store_cost) AS store_cost,
       (SELECT total(s.samples * per_sample + s.period * per_period + s.latency * per_latency)
        FROM access_sums s JOIN chosen_accesses a ON a.id = s.access_id) AS whole_cost,
       (SELECT count(*) FROM recordings) AS recordings
FROM chosen_sums;
