-- Which code writes each object?
SELECT count(*) AS stores, object, field, function, file, line
FROM samples
WHERE op IN ('store', 'update') AND object_id IS NOT NULL
GROUP BY object_id, field, function, file, line
ORDER BY stores DESC, object_id
LIMIT 20;
