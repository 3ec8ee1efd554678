-- name: matches
-- Several objects are one choice only if they are the variables of one site.
WITH ranked AS (
    SELECT l.id, l.label, l.kind, l.name
    FROM chosen_objects JOIN object_labels l USING (id) JOIN object_rows o USING (id)
    ORDER BY o.size DESC, l.id)
SELECT count(*) AS count, group_concat(id) AS ids,
       count(*) = 1 OR (min(kind = 'heap') AND min(name) = max(name)) AS is_one,
       (SELECT group_concat('#' || id || ' ' || label, ', ') FROM (SELECT * FROM ranked LIMIT 4))
           AS examples
FROM ranked;

-- name: likeliest_objects
-- The costliest; or with ?1, those that allocate most beyond what they hold at once.
SELECT group_concat(id) AS ids FROM (
    SELECT o.id FROM object_rows o
    LEFT JOIN (SELECT object_id, total(cost) AS cost FROM chosen_sums GROUP BY 1) f
        ON f.object_id = o.id
    WHERE iif(?1, o.bytes > o.size, f.cost > 0)
    ORDER BY iif(?1, o.bytes - o.size, f.cost) DESC, o.id LIMIT 5);
