-- Which fields are hot, and are they read or written?
SELECT count(*) AS samples, type, field,
       sum(op IN ('load', 'update')) AS loads, sum(op IN ('store', 'update')) AS stores
FROM samples
WHERE field IS NOT NULL
GROUP BY type, field
ORDER BY samples DESC, type, field
LIMIT 20;
