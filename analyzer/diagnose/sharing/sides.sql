-- name: names
-- Of sample ?1; ?2 is the size of a cache line.
SELECT s.object_id, o.name AS object, o.variable, l.label AS object_label, o.kind, y.name AS type,
       f.name AS field, n.lead_function AS function, n.lead_file AS file,
       n.lead_line AS source_line, n.own_function NOTNULL AS is_own_code,
       coalesce(s.object_offset, s.addr & (?2 - 1)) AS offset,
       CASE WHEN o.kind = 'heap' THEN iif(s.span_type_id, s.element_size, NULL)
            ELSE o.element_size END AS element_bytes, s.type_start,
       CASE WHEN o.kind = 'heap' THEN r.size ELSE o.size END AS block_bytes,
       n.module, n.ip, n.offset AS code_offset
FROM named_rows s
LEFT JOIN regions r ON r.id = s.region_id
LEFT JOIN object_rows o ON o.id = s.object_id
LEFT JOIN object_labels l ON l.id = s.object_id
LEFT JOIN types y ON y.id = s.type_id
LEFT JOIN field_rows f ON f.id = s.field_id
-- The id is repeated so that SQLite works out only that row of the view.
LEFT JOIN (SELECT * FROM line_names
           WHERE instruction_id = (SELECT instruction_id FROM sample_rows WHERE id = ?1)) n
WHERE s.id = ?1;

-- name: tid
SELECT tid FROM tasks WHERE id = ?1;
