-- Which objects have the most samples for each MiB of their size?
-- Objects with under 1% of the samples are left out: one stray sample on a word would rank first.
WITH hits AS (SELECT object_id, count(*) AS samples FROM samples GROUP BY object_id)
SELECT round(samples * 1048576.0 / size, 2) AS samples_per_mib, samples, size, object_kind, object
FROM hits JOIN objects USING (object_id)
WHERE size > 0 AND samples * 100 >= (SELECT sum(samples) FROM hits)
ORDER BY samples_per_mib DESC, object_id
LIMIT 20;
