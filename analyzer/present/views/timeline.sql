-- name: extent
-- Only --time moves the start, so that the timelines of two threads can be compared.
SELECT CASE WHEN by_time THEN max(from_ns, 0) ELSE 0 END AS first_ns,
       CASE WHEN by_time THEN min(to_ns - 1, last_ns) ELSE last_ns END AS last_ns,
       (SELECT max(width_ns) FROM slice_facts) AS unit_ns
FROM filter, (SELECT max(last_ns) AS last_ns FROM capture_sums)
WHERE last_ns NOTNULL;

-- name: objects
SELECT share(cost) AS share, share_error(cost, variance) AS share_error,
       store_share(store_cost) AS store_share, samples, first_ns, last_ns,
       o.id AS object_id, o.kind AS object_kind, o.name AS object, o.variable,
       o.label AS object_label
FROM (SELECT object_id, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
             total(store_cost) AS store_cost, min(first_ns) AS first_ns, max(last_ns) AS last_ns
      FROM chosen_sums GROUP BY 1) f
CROSS JOIN object_labels o ON o.id = f.object_id
ORDER BY cost DESC, store_cost DESC, samples DESC, o.id;

-- name: slices
SELECT s.object_id, (s.start_ns - ?1) / ?2 AS slice,
       s.samples * per_sample + s.period * per_period + s.latency * per_latency AS cost, s.samples
FROM slice_facts s
JOIN (SELECT event_id, per_sample, per_period, per_latency FROM chosen_accesses GROUP BY 1) e
    USING (event_id)
WHERE s.object_id NOTNULL;

-- name: slices_of_rows
SELECT object_id, (time_ns - ?1) / ?2 AS slice, cost, 1 AS samples
FROM chosen_rows WHERE object_id NOTNULL AND time_ns NOTNULL;
