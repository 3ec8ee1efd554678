-- Which fields of the hottest types were never sampled?
-- Never sampled is not never used: an access that does not wait is seldom caught by the timer.
WITH hits AS (SELECT type, field, count(*) AS samples FROM samples
              WHERE type IS NOT NULL GROUP BY type, field),
hot_types AS (SELECT type, sum(samples) AS type_samples FROM hits
              GROUP BY type HAVING count(field) ORDER BY type_samples DESC LIMIT 10)
SELECT type, type_samples, field, offset, size
FROM hot_types JOIN fields USING (type) LEFT JOIN hits USING (type, field)
WHERE samples IS NULL
ORDER BY type_samples DESC, type, offset;
