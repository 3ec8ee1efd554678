-- Which cache lines have the most samples?
-- A `nearby` address is in the right object and field, but not on the right line.
SELECT count(*) AS samples, capture_id, pid, printf('0x%x', cacheline) AS cacheline, object,
       group_concat(DISTINCT field) AS fields, count(DISTINCT thread_id) AS threads
FROM samples s
WHERE addr_quality IN ('exact', 'derived')
GROUP BY capture_id, pid, s.cacheline
ORDER BY samples DESC, s.cacheline
LIMIT 20;
