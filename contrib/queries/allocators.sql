-- Through which calls were the five hottest heap objects allocated?
WITH hot AS (SELECT object_id, object, count(*) AS samples FROM samples
             WHERE object_id IN (SELECT object_id FROM allocation_stacks)
             GROUP BY object_id ORDER BY samples DESC, object_id LIMIT 5)
SELECT samples, object, depth, function, file, line
FROM hot JOIN allocation_stacks USING (object_id)
ORDER BY samples DESC, object_id, depth;
