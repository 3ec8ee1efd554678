-- Which offsets of each object are hot? Needs no debug info.
SELECT count(*) AS samples, object, object_offset, max(width) AS width,
       group_concat(DISTINCT function) AS functions
FROM samples
WHERE object_offset IS NOT NULL
GROUP BY object_id, object_offset
ORDER BY samples DESC, object_id, object_offset
LIMIT 20;
