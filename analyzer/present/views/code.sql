-- name: facts_by_line
CREATE TEMP VIEW line_facts AS
SELECT coalesce(l.line_id, 0) AS line_id, f.instruction_id, object_id, type_id, field_id, op,
       samples, relative_period, cost, variance, store_cost
FROM chosen_sums f LEFT JOIN code_lines l ON l.instruction_id = f.instruction_id;

-- name: code
-- The innermost frame and the outermost are those of the line's hottest instruction.
SELECT s.*, n.function, n.file, n.line, n.own_function, n.own_file, n.own_line, n.module, n.ip,
       coalesce(n.label, '[unknown]') AS label, n.place, c.function AS inlined_into,
       nullif(c.function, n.label) AS host
FROM line_sums s
LEFT JOIN line_names n ON n.instruction_id = s.instruction_id
LEFT JOIN inlined_callers c ON c.instruction_id = s.instruction_id
    AND c.depth = (SELECT max(depth) FROM inlined_callers WHERE instruction_id = s.instruction_id)
ORDER BY cost DESC, store_cost DESC, samples DESC, s.line_id;
