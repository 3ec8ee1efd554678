-- name: names
-- Of sample ?1; ?2 is the size of a cache line.
-- An atomic's code is the library's, inlined: the line that the reader wants is its caller's.
SELECT s.object_id, o.name AS object, o.kind, y.name AS type, f.name AS field,
       coalesce(c.function, n.function) AS function, coalesce(c.file, n.file) AS file,
       coalesce(c.line, n.line) AS source_line,
       coalesce(s.object_offset, s.addr & (?2 - 1)) AS offset,
       CASE WHEN o.kind = 'heap' THEN iif(s.span_type_id, s.element_size, NULL)
            ELSE o.element_size END AS element_bytes, s.type_start,
       CASE WHEN o.kind = 'heap' THEN r.size ELSE o.size END AS block_bytes,
       m.path AS module, i.ip, i.offset AS code_offset
FROM named_rows s
LEFT JOIN regions r ON r.id = s.region_id
LEFT JOIN object_rows o ON o.id = s.object_id
LEFT JOIN types y ON y.id = s.type_id
LEFT JOIN field_rows f ON f.id = s.field_id
LEFT JOIN instructions i ON i.id = s.instruction_id
LEFT JOIN modules m ON m.id = i.module_id
LEFT JOIN instruction_names n ON n.instruction_id = s.instruction_id
LEFT JOIN inlined_callers c ON c.instruction_id = s.instruction_id
    AND is_library(n.file) AND NOT is_library(c.file)
WHERE s.id = ?1
ORDER BY c.depth LIMIT 1;

-- name: tid
SELECT tid FROM tasks WHERE id = ?1;
