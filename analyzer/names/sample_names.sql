-- name: add_use_name
INSERT INTO use_names (instruction_id, origin_id, object_id, type_id, field_id, base, object_offset)
VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: add_row_name
INSERT INTO row_names (sample_id, object_id, type_id, field_id, object_offset)
VALUES (?, ?, ?, ?, ?);
