-- name: sleeping
-- Of the timer's samples on the return from a system call: those in the code of the family ?1, or
-- if that is NULL in code that is surely some lock's.
WITH returns AS (
    SELECT instruction_id, total(period) AS period, total(samples) AS samples FROM chosen_sums
    WHERE part = 'kernel' AND instruction_id NOT IN (SELECT id FROM instructions WHERE ip < 0)
    GROUP BY 1)
SELECT total(period) AS lock_ns, total(samples) AS samples,
       (SELECT total(period) FROM returns) AS all_ns,
       (SELECT total(period) FROM chosen_sums) AS sampled_ns
FROM returns r
WHERE EXISTS (SELECT 1 FROM marked_code m WHERE m.instruction_id = r.instruction_id
              AND (family = ?1 OR (?1 ISNULL AND role = 'code')));
