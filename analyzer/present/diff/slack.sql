-- name: costs
-- By function and by name at level ?1, which is an enum level. An inlined function counts as the
-- one that holds it, and code without a symbol as one function.
SELECT coalesce((SELECT function FROM inlined_callers WHERE instruction_id = f.instruction_id
                 ORDER BY depth DESC LIMIT 1), n.function, '') AS function,
       iif(?1 = 0, f.object_id, NULL) AS object_id,
       CASE ?1 WHEN 1 THEN y.name WHEN 2 THEN z.name || '.' || d.name END AS name,
       total(cost) AS cost
FROM program_facts f
LEFT JOIN instruction_names n USING (instruction_id)
LEFT JOIN types y ON y.id = f.type_id
LEFT JOIN field_rows d ON d.id = f.field_id
LEFT JOIN types z ON z.id = d.type_id
GROUP BY 1, 2, 3;
