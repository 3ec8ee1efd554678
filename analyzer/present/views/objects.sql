-- name: unsampled
-- Only the program's own allocations, and only if no filter could be why they have no samples.
SELECT 0.0 AS share, 0 AS samples, 0 AS loads, 0 AS stores, 0 AS threads, o.size, o.blocks, o.bytes,
       o.id AS object_id, o.kind AS object_kind, o.name AS object, y.name AS type, o.type_source,
       o.variable, o.label AS object_label, o.headline, o.allocated_in, o.source_text,
       o.distinction, o.processes, o.stacks, o.type_confidence,
       o.module, o.function, o.file, o.line,
       row_number() OVER (ORDER BY o.size DESC, o.id) <= ?2 AS is_notable
FROM filter CROSS JOIN listed_objects o LEFT JOIN types y ON y.id = o.type_id
WHERE NOT (by_time OR by_task OR by_type OR by_function OR by_cpu)
  AND CASE WHEN by_object THEN o.id IN chosen_objects
           ELSE o.kind IN ('heap', 'global') AND o.size >= ?1 END
  AND o.id NOT IN (SELECT object_id FROM chosen_sums WHERE object_id NOTNULL)
ORDER BY o.size DESC, o.id;

-- name: stack
-- The limit guards against a damaged file whose frames form a ring.
WITH RECURSIVE chain (step, instruction_id, caller_id) AS (
    SELECT 0, f.instruction_id, f.caller_id
    FROM object_rows o JOIN frames f ON f.id = o.frame_id WHERE o.id = ?1
    UNION ALL
    SELECT step + 1, f.instruction_id, f.caller_id
    FROM chain c JOIN frames f ON f.id = c.caller_id LIMIT 256),
calls AS (
    SELECT step, 0 AS nesting, c.instruction_id, function, file, line
    FROM chain c LEFT JOIN instruction_names USING (instruction_id)
    UNION ALL
    SELECT step, depth, instruction_id, function, file, line
    FROM chain JOIN inlined_callers USING (instruction_id))
SELECT ?1 AS object_id, row_number() OVER (ORDER BY step, nesting) - 1 AS depth,
       CASE WHEN step = 0 AND nesting = 0 THEN (SELECT label FROM object_labels WHERE id = ?1) END
           AS heading,
       function, file, line, m.path AS module,
       coalesce(function, basename(m.path) || printf('+0x%x', i.offset), printf('0x%x', i.ip))
           AS label,
       basename(file) || ':' || line AS place
FROM calls c
JOIN instructions i ON i.id = c.instruction_id
LEFT JOIN modules m ON m.id = i.module_id
ORDER BY step, nesting;
