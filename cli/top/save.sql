-- name: note_stretch
INSERT INTO recording_notes (recording_id, note)
SELECT id, printf('`loadstone top` saved only the time from %s to %s of its run', ?1, ?2)
FROM recordings;

-- name: mark_unnamed
UPDATE recordings SET analysed = 0;

-- name: saved_samples
SELECT samples FROM recordings;
