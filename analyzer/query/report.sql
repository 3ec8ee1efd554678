-- name: remove
DROP VIEW IF EXISTS temp.chosen_facts;
DROP VIEW IF EXISTS temp.chosen_rows;

-- name: create
-- A fact's samples are taken to cost the same, which is true but for their latencies. An event that
-- counts exactly has no sampling error at a period of 1.
CREATE TEMP VIEW chosen_facts AS
SELECT *, cost * cost / samples * (1 - counts_exactly * min(1.0, 1.0 * samples / max(period, 1)))
              AS variance
FROM (SELECT f.*, a.recording_id, a.event_id, a.op, a.level, a.hitm, a.tlb_miss, a.locked,
             a.addr_quality, a.cpu_node, a.mem_node, a.remote, a.part, a.counts_exactly,
             f.samples * a.per_sample + f.period * a.per_period + f.latency * a.per_latency AS cost,
             f.period * a.per_store AS store_cost
      FROM filtered_facts f CROSS JOIN chosen_accesses a ON a.id = f.access_id);

CREATE TEMP VIEW chosen_rows AS
SELECT s.*, a.recording_id, a.event_id, a.op, a.level, a.hitm, a.tlb_miss, a.locked,
       a.addr_quality, a.cpu_node, a.mem_node, a.remote, a.weight_kind,
       coalesce(s.period, a.event_period, 1) AS true_period,
       a.per_sample + coalesce(s.period, a.event_period, 1)
           * (a.per_period + coalesce(s.weight, 0) * a.per_latency) AS cost
FROM filtered_rows s CROSS JOIN chosen_accesses a ON a.id = s.access_id;

-- name: totals
SELECT total(samples) AS samples,
       total(samples) FILTER (WHERE addr_quality IS NOT NULL) AS addressed,
       total(samples) FILTER (WHERE object_id IS NOT NULL) AS resolved,
       total(samples) FILTER (WHERE type_id IS NOT NULL) AS typed,
       total(cost) AS cost, total(variance) AS variance, total(store_cost) AS store_cost,
       (SELECT total(s.samples * per_sample + s.period * per_period + s.latency * per_latency)
        FROM access_sums s JOIN chosen_accesses a ON a.id = s.access_id) AS whole_cost,
       (SELECT count(*) FROM recordings) AS recordings
FROM chosen_facts;
