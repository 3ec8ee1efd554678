-- name: object_by_identity
SELECT id FROM object_rows WHERE identity = ?;

-- name: object_names
SELECT identity, label FROM object_rows JOIN object_labels USING (id) WHERE id = ?;
