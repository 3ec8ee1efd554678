-- Who calls the code that touches each object? (record -g)
-- For one object, add: AND s.object = 'its name'
SELECT count(*) AS samples, s.object, s.function, c.function AS caller, c.file, c.line
FROM samples s
LEFT JOIN stacks c ON c.sample_id = s.sample_id AND c.depth = 1
WHERE s.object_id IS NOT NULL
GROUP BY s.object_id, s.function, c.function, c.file, c.line
ORDER BY samples DESC, s.object_id
LIMIT 20;
