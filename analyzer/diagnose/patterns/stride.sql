-- name: strides
-- A loop that comes back for the bytes in between (`revisits`) is fine while the lines stay in the
-- first cache until then, which they share with the loop's other data. Where a core runs ahead of
-- its loads, their wait lands anywhere in the loop, so a tight loop puts half its time at stake.
WITH loop_costs AS (
    SELECT loop_id, total(cost) AS loop_cost
    FROM chosen_sums CROSS JOIN loop_steps USING (instruction_id) GROUP BY 1),
strided AS (
    SELECT w.*, y.size AS element_bytes, w.spacing < w.stride AS revisits,
           w.stride % line_bytes = 0 AND w.laps > first_ways * first_sets
               / min((w.stride & -w.stride) / line_bytes, first_sets) AS overfills_sets,
           w.laps_to_reuse * max(coalesce(lap_lines / strides_in_lap, 1), 1) * line_bytes
               > first_bytes / 2 AS is_long,
           first_sets, first_ways, line_bytes,
           loop_cost * is_leaf * min(0.5, 4.0 * strides_in_lap / instructions) AS in_loop
    FROM machine, hot_walks w LEFT JOIN types y ON y.id = w.type_id
    LEFT JOIN loop_costs USING (loop_id)
    WHERE pattern = 'stride' AND w.laps NOTNULL AND w.spacing NOTNULL AND share(cost) >= ?1 / 8
      AND working_set > min(own_bytes, 1 << 20) AND used_bytes <= line_bytes
      -- A scan of an array of structs is another problem.
      AND NOT (y.size IS w.stride AND w.spacing >= w.stride
               AND y.id IN (SELECT type_id FROM field_rows))),
staked AS (
    SELECT *, (1 - min(used_bytes, line_bytes / 2.0) / line_bytes)
              * iif(revisits, cost * max(1, coalesce(in_loop, 0)
                                            / total(cost) OVER (PARTITION BY loop_id)),
                    waiting) AS stake
    FROM strided WHERE is_long OR (revisits AND overfills_sets))
SELECT share(total(stake)) AS share, max(stake), s.*, o.name AS object, o.label
FROM staked s CROSS JOIN object_labels o ON o.id = s.object_id
GROUP BY object_id HAVING share(total(stake)) >= ?1;
