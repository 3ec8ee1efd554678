-- name: is_bracketed
-- Whether task ?3 ran close to instruction ?4 both shortly before and shortly after sample ?1,
-- which was taken at ?2.
WITH sides (first_id, last_id) AS (VALUES (?1 - 4096, ?1), (?1, ?1 + 4096))
SELECT NOT EXISTS (SELECT 1 FROM sides WHERE NOT EXISTS (
    SELECT 1 FROM sample_rows s
    CROSS JOIN phases h ON h.id = s.phase_id AND h.task_id = ?3
    CROSS JOIN instructions i ON i.id = s.instruction_id
    WHERE s.id BETWEEN first_id AND last_id AND s.time_ns BETWEEN ?2 - 250e6 AND ?2 + 250e6
      AND i.ip - (SELECT ip FROM instructions WHERE id = ?4) BETWEEN -512 AND 512));
