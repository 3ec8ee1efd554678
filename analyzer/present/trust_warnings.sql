-- name: note_on_topic
SELECT upper(substr(note, 1, 1)) || substr(note, 2) || '.' AS sentence FROM recording_notes
WHERE instr(note, ?1) AND (SELECT count(*) FROM recordings) = 1;
