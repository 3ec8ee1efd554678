-- name: add_instruction_part
INSERT INTO instruction_parts (origin_id, instruction_id, object_id) VALUES (?, ?, ?);

-- name: add_size_part
INSERT INTO size_parts (origin_id, size, object_id) VALUES (?, ?, ?);
