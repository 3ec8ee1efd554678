-- name: names
SELECT s.object_id, o.name, o.kind, y.name, f.name, n.function, n.file, n.line,
       coalesce(s.object_offset, s.addr & 63), o.element_size,
       CASE WHEN o.kind = 'heap' THEN r.size ELSE o.size END, m.path, i.ip, i.offset
FROM named_rows s
LEFT JOIN regions r ON r.id = s.region_id
LEFT JOIN objects o ON o.id = s.object_id
LEFT JOIN types y ON y.id = s.type_id
LEFT JOIN fields f ON f.id = s.field_id
LEFT JOIN instructions i ON i.id = s.instruction_id
LEFT JOIN modules m ON m.id = i.module_id
LEFT JOIN instruction_names n ON n.instruction_id = s.instruction_id
WHERE s.id = ?1;

-- name: tid
SELECT tid FROM tasks WHERE id = ?1;
