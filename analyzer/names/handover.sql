-- name: add_wrapper
INSERT INTO wrappers (recording_id, function) SELECT id, ? FROM recordings;

-- name: set_build_id
UPDATE modules SET build_id = ?2 WHERE id = ?1;

-- name: add_contents
INSERT INTO module_contents (module_id, size, checksum, image) VALUES (?, ?, ?, ?);
