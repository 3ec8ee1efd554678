-- Which code's samples lack an address, object or type?
SELECT count(*) AS samples, module, function, sum(addr IS NULL) AS no_address,
       sum(addr IS NOT NULL AND object_id IS NULL) AS no_object, sum(type IS NULL) AS no_type
FROM samples
WHERE object_id IS NULL OR type IS NULL
GROUP BY module, function
ORDER BY samples DESC, module, function
LIMIT 20;
