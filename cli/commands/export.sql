-- name: all_samples
SELECT * FROM samples;

-- name: chosen_samples
SELECT * FROM samples WHERE sample_id IN (SELECT id FROM chosen_rows);
