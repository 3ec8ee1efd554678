-- name: plot_span
SELECT min(first_ns) AS first_ns, max(last_ns) AS last_ns FROM chosen_sums;

-- name: plot_objects
-- A variable is drawn whole. Of a heap site, offsets are within a block, and size is of all blocks.
-- The kernel's memory has no start that we know of, so its offsets are addresses.
SELECT f.object_id, o.kind = 'kernel' AND min(f.min_offset) < 0 AS has_addresses,
       sum(f.samples) AS all_samples,
       sum(f.samples) FILTER (WHERE f.min_offset NOTNULL AND i.index_lost ISNULL) AS samples,
       CASE WHEN o.kind IN ('global', 'tls', 'heap') THEN min(0, min(f.min_offset))
            ELSE min(f.min_offset) END AS min_offset,
       CASE WHEN o.kind IN ('global', 'tls') OR (o.kind = 'heap' AND o.blocks = 1)
            THEN max(coalesce(o.size, 0) - 1, max(f.max_offset)) ELSE max(f.max_offset) END
           AS max_offset,
       min(f.first_ns) AS first_ns, max(f.last_ns) AS last_ns
FROM chosen_sums f JOIN object_rows o ON o.id = f.object_id
LEFT JOIN instructions i ON i.id = f.instruction_id
WHERE f.object_id IN (SELECT value FROM json_each(?1))
GROUP BY 1;

-- name: plot_samples
-- One row in ?1, by a hash, since threads that take turns would alias with a plain stride. Only
-- the weights that the metric counts, so that unlike kinds do not meet in one histogram.
SELECT s.object_id, s.time_ns,
       CASE WHEN s.instruction_id IN (SELECT id FROM instructions WHERE index_lost) THEN NULL
            ELSE s.object_offset END AS offset,
       CASE WHEN a.per_latency AND s.op IS NOT 'store' THEN s.weight END AS cycles,
       s.true_period AS period
FROM chosen_rows s CROSS JOIN chosen_accesses a ON a.id = s.access_id
WHERE (s.id % 2147483648 * 2654435761 >> 16) % ?1 = 0
  AND +s.access_id IN (SELECT id FROM chosen_accesses);
