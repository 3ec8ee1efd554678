-- name: add_note
INSERT INTO name_notes (note) VALUES (?);

-- name: add_cause
INSERT INTO name_notes (note)
VALUES (printf('%.0f%% of the samples have no type, as %s', 100 * min(?2, 1), ?1));
