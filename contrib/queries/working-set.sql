-- Over how many lines and pages are an object's samples?
-- Lower bounds: where `lines` is close to `samples`, far more were touched than sampled.
SELECT count(*) AS samples, object,
       count(DISTINCT capture_id || ':' || pid || ':' || cacheline) AS lines,
       count(DISTINCT capture_id || ':' || pid || ':' || page) AS pages
FROM samples
WHERE object_id IS NOT NULL AND addr_quality IN ('exact', 'derived')
GROUP BY object_id
ORDER BY pages DESC, object_id
LIMIT 20;
