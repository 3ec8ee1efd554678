-- name: choose
-- The type that ?1 names, or without it the hottest that has fields; and how many are so named.
WITH candidates AS (
    SELECT id, CASE WHEN ?1 ISNULL THEN 0 ELSE name_distance(name, ?1) END AS distance,
           EXISTS (SELECT 1 FROM field_rows WHERE type_id = types.id) AS has_fields
    FROM types
    WHERE distance NOTNULL AND (?1 NOTNULL OR id IN (SELECT type_id FROM chosen_sums))),
nearest AS (SELECT * FROM candidates WHERE distance = (SELECT min(distance) FROM candidates))
SELECT id, (SELECT count(*) FROM nearest WHERE has_fields AND ?1 NOTNULL) AS namesakes
FROM nearest LEFT JOIN (SELECT type_id AS id, total(cost) AS cost, sum(samples) AS samples
                        FROM chosen_sums GROUP BY 1) USING (id)
WHERE ?1 NOTNULL OR (has_fields AND samples)
ORDER BY has_fields DESC, cost DESC, samples DESC, id LIMIT 1;
