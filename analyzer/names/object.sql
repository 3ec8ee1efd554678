-- name: add_object
INSERT INTO object_rows (id, identity, kind, name, variable, module, function, file, line, size,
                         blocks, bytes, frame_id, type_id, type_source, type_confidence,
                         element_size, has_member_types, source_text, stacks, processes,
                         distinction)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);
