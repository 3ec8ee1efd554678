-- name: instructions
-- If a watched access has overwritten its address, the sample has that of the watched word.
SELECT id, ip, module_id, offset, role, j.function AS jit_name,
       id IN (SELECT r.instruction_id
              FROM events e
              CROSS JOIN use_rollups r
              CROSS JOIN accesses a ON a.id = r.access_id AND a.event_id = e.id
              WHERE e.watches_range AND a.addr_quality = 'nearby') AS has_rough_addresses
FROM instructions LEFT JOIN jit_names j ON j.instruction_id = id ORDER BY module_id, offset;

-- name: count_instructions
SELECT count(*) FROM instructions;

-- name: add_instruction_name
INSERT INTO instruction_names
    (instruction_id, function, file, line, type_id, field_id, own_function, own_file, own_line,
     in_library, language)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: add_inlined_caller
INSERT INTO inlined_callers (instruction_id, depth, function, file, line) VALUES (?, ?, ?, ?, ?);

-- name: add_union_member
INSERT INTO union_members (instruction_id, union_id, field_id) VALUES (?, ?, ?);
