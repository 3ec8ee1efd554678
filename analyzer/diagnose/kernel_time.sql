-- name: sampled
-- The kernel's costliest function, and the program's object that it works on most.
WITH in_kernel AS (
    SELECT instruction_id, object_id, cost
    FROM chosen_sums f CROSS JOIN instructions i ON i.id = f.instruction_id
    WHERE i.ip < 0),
functions AS (
    SELECT function, total(cost) AS cost
    FROM in_kernel JOIN instruction_names USING (instruction_id) WHERE function NOTNULL
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1),
buffers AS (
    SELECT o.label, total(cost) AS cost
    FROM in_kernel JOIN object_labels o ON o.id = object_id WHERE o.kind != 'kernel'
    GROUP BY o.id ORDER BY 2 DESC, 1 LIMIT 1)
SELECT share((SELECT total(cost) FROM in_kernel)) AS share, f.function,
       share(f.cost) AS function_share, b.label, share(b.cost) AS buffer_share
FROM (SELECT 1) LEFT JOIN functions f LEFT JOIN buffers b;
