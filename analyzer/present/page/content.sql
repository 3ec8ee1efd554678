-- name: listed_functions
-- The author's ?2 hottest functions, of those that have a share of ?1.
SELECT own_function AS function, min(module_id) AS module_id
FROM (SELECT instruction_id, total(cost) AS cost FROM chosen_sums GROUP BY 1)
CROSS JOIN instruction_names USING (instruction_id)
CROSS JOIN instructions i ON i.id = instruction_id
WHERE own_function NOTNULL AND own_line NOTNULL
GROUP BY 1 HAVING share(total(cost)) >= ?1 ORDER BY total(cost) DESC, 1 LIMIT ?2;

-- name: sample_row_count
SELECT max(id) FROM sample_rows;
