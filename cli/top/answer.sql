-- name: find_again
-- An object of an earlier scene, by its identity and label. Either can change: a label gains what
-- tells it from a new namesake, and the identity of a mapping counts its like that were sampled.
SELECT id FROM object_rows o JOIN object_labels l USING (id)
WHERE label = ?2
   OR (identity = ?1 AND (o.kind != 'anon' OR instr(label, ?2) = 1 OR instr(?2, label) = 1))
ORDER BY identity = ?1 AND o.kind != 'anon' DESC, label = ?2 DESC LIMIT 1;

-- name: object_names
SELECT identity, label FROM object_rows JOIN object_labels USING (id) WHERE id = ?;
