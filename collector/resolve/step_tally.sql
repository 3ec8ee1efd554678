-- name: forget_steps
DELETE FROM steps WHERE instruction_id = ?;

-- name: put_step
INSERT INTO steps (instruction_id, register, value) VALUES (?, ?, ?);
