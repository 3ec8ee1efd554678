-- name: costs
-- By function and by name at level ?1, which is an enum level. An inlined function counts as the
-- one that holds it, and code without a symbol as one function. `beside` is what other names cost
-- at other instructions of the same source lines.
WITH by_instruction AS (
    SELECT coalesce((SELECT function FROM inlined_callers WHERE instruction_id = f.instruction_id
                     ORDER BY depth DESC LIMIT 1), n.function, '') AS function,
           iif(?1 = 0, f.object_id, NULL) AS object_id,
           CASE ?1 WHEN 1 THEN y.name WHEN 2 THEN z.name || '.' || d.name END AS name,
           f.instruction_id, n.file, n.line, total(cost) AS cost
    FROM program_facts f
    LEFT JOIN instruction_names n USING (instruction_id)
    LEFT JOIN types y ON y.id = f.type_id
    LEFT JOIN field_rows d ON d.id = f.field_id
    LEFT JOIN types z ON z.id = d.type_id
    GROUP BY 2, 3, 4),
with_sums AS (
    SELECT *, total(named_cost) OVER (PARTITION BY instruction_id) AS at_instruction,
           total(named_cost) OVER (PARTITION BY function, file, line) AS at_line
    FROM (SELECT *, cost * (object_id NOTNULL OR name NOTNULL) AS named_cost FROM by_instruction)),
by_line AS (
    SELECT function, object_id, name, total(cost) AS cost,
           (line NOTNULL) * (max(at_line) - total(at_instruction)) AS beside
    FROM with_sums GROUP BY function, object_id, name, file, line)
SELECT function, object_id, name, total(cost) AS cost, total(beside) AS beside
FROM by_line GROUP BY 1, 2, 3;
