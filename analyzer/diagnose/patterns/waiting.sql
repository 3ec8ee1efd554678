-- name: waiting_sums
-- A timer's other samples are arithmetic and the like. All of the hardware's are accesses.
-- ?1 is whether the source is a timer, and ?2 whether it samples the kernel.
SELECT (SELECT total(cost) FROM chosen_sums WHERE coalesce(part = 'data', NOT ?1)) AS data,
       (SELECT total(cost) FROM chosen_sums WHERE ?2 AND part = 'kernel') AS kernel,
       (SELECT total(cost) FROM chosen_sums WHERE ?1 AND part ISNULL) AS unknown,
       total(waiting) AS waiting, total(cost - unjudged) AS judged,
       -- A load that no prefetcher follows can hold up the arithmetic after it instead of itself.
       (SELECT total(cost) FROM chosen_sums CROSS JOIN loop_steps USING (instruction_id)
        WHERE part = 'compute' AND loop_id IN (SELECT loop_id FROM hot_walks WHERE is_leaf
                                               AND pattern IS NOT 'sequential' AND samples >= 10
                                               AND waiting > cost / 2)) AS delayed
FROM hot_walks;

-- name: main_wait
SELECT o.label, pattern, used_bytes, is_ordered, prefetches, code, page_size, large_bytes,
       coalesce(working_set, object_line_set) AS bytes, max(waiting)
FROM machine, hot_walks w CROSS JOIN object_labels o ON o.id = w.object_id;
