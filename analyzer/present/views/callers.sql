-- name: object
SELECT name, variable, label FROM object_labels WHERE id = ?1;
