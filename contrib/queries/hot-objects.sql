-- Which objects have the most samples?
SELECT count(*) AS samples,
       round(100.0 * count(*) / (SELECT count(*) FROM samples), 1) AS percent,
       object_kind, object, variable, count(DISTINCT thread_id) AS threads
FROM samples
WHERE object_id IS NOT NULL
GROUP BY object_id
ORDER BY samples DESC, object_id
LIMIT 20;
