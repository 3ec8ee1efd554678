-- name: is_bracketed
-- Whether task ?3 ran close to instruction ?4 both shortly before and shortly after sample ?1,
-- which was taken at ?2.
WITH near AS NOT MATERIALIZED (
    SELECT s.id FROM sample_rows s
    CROSS JOIN phases h ON h.id = s.phase_id AND h.task_id = ?3
    CROSS JOIN instructions i ON i.id = s.instruction_id
    WHERE s.time_ns BETWEEN ?2 - 250e6 AND ?2 + 250e6
      AND i.ip - (SELECT ip FROM instructions WHERE id = ?4) BETWEEN -512 AND 512)
SELECT EXISTS (SELECT 1 FROM near WHERE id BETWEEN ?1 - 4096 AND ?1)
   AND EXISTS (SELECT 1 FROM near WHERE id BETWEEN ?1 AND ?1 + 4096);
