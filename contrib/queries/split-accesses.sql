-- Which accesses straddle two cache lines?
SELECT count(*) AS samples, object, field, width, function, file, line
FROM samples
WHERE (addr & 63) + width > 64 AND addr_quality IN ('exact', 'derived')
GROUP BY object_id, field, width, function, file, line
ORDER BY samples DESC, object_id
LIMIT 20;
