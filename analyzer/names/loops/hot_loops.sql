-- name: sampled_instructions
SELECT r.instruction_id, total(r.samples) AS samples,
       r.instruction_id IN (SELECT instruction_id FROM steps) AS has_steps
FROM use_rollups r
CROSS JOIN accesses a ON a.id = r.access_id
CROSS JOIN events e ON e.id = a.event_id AND NOT e.first_touch
GROUP BY 1;

-- name: steps_of
SELECT register, value FROM steps WHERE instruction_id = ?1;

-- name: add_loop
INSERT INTO loops (id, is_loop, function, file, line, instructions, is_leaf, searches, prefetches)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: add_loop_step
INSERT INTO loop_steps (instruction_id, loop_id) VALUES (?, ?);
