-- Which written cache lines do several threads use?
-- `loadstone report sharing` also checks that they do so at the same time.
SELECT count(*) AS samples, capture_id, pid, printf('0x%x', cacheline) AS cacheline, object,
       count(DISTINCT thread_id) AS threads, sum(op IN ('store', 'update')) AS stores,
       sum(hitm) AS hitm, group_concat(DISTINCT coalesce(field, addr & 63)) AS fields
FROM samples s
WHERE addr_quality IN ('exact', 'derived')
GROUP BY capture_id, pid, s.cacheline
HAVING threads > 1 AND (stores > 0 OR sum(s.hitm) > 0)
ORDER BY samples DESC, s.cacheline
LIMIT 20;
