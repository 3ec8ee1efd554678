-- name: instructions
SELECT id, ip, module_id, offset, role FROM instructions ORDER BY module_id, offset;

-- name: add_instruction_name
INSERT INTO instruction_names
    (instruction_id, function, file, line, type_id, field_id, stack_type_id, object_id,
     object_offset)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: add_inlined_caller
INSERT INTO inlined_callers (instruction_id, depth, function, file, line) VALUES (?, ?, ?, ?, ?);
