-- ?1 is the object and ?2 the recording. An owner is a thread if ?3 is true, else a node.

-- name: owner_ranges
SELECT sum(samples) AS samples, min(min_offset) AS min_offset, max(max_offset) AS max_offset
FROM numa_uses WHERE object_id = ?1 AND recording_id = ?2 AND min_offset IS NOT NULL
GROUP BY CASE WHEN ?3 THEN task_id ELSE cpu_node END
ORDER BY 1 DESC LIMIT 512;

-- name: create_pages
DROP TABLE IF EXISTS temp.numa_pages;
CREATE TEMP TABLE numa_pages (object_id, recording_id, page, task_id, cpu_node, samples);
CREATE INDEX numa_pages_by_object ON numa_pages (object_id, recording_id);

-- name: fill_pages
-- From about ?1 samples of use. Shared memory can have another address in each process.
INSERT INTO numa_pages
SELECT s.object_id, s.recording_id,
       CASE WHEN g.shared OR g.kind = 'file' THEN s.offset ELSE s.addr END >> 12,
       h.task_id, s.cpu_node, count(*)
FROM chosen_rows s
CROSS JOIN chosen_phases h ON h.id = s.phase_id
LEFT JOIN numa_initialisers b ON b.object_id = s.object_id AND b.task_id = h.task_id
LEFT JOIN origins g ON g.id = s.origin_id
WHERE s.id % (SELECT 1 + sum(samples) / ?1 FROM numa_placed) = 0
  AND s.access_id IN (SELECT id FROM chosen_accesses WHERE addr_quality IN ('exact', 'derived'))
  AND s.object_id IS NOT NULL AND (s.time_ns < b.until_ns) IS NOT 1
GROUP BY 1, 2, 3, 4, 5;

-- name: page_pairs
-- Ordered pairs of samples on one page: all of them, and those of two owners. Then the chance that
-- any two samples have two owners.
WITH cells AS (
    SELECT page, CASE WHEN ?3 THEN task_id ELSE cpu_node END AS owner, total(samples) AS n
    FROM numa_pages WHERE object_id = ?1 AND recording_id = ?2 GROUP BY 1, 2)
SELECT total(n * (n - 1)) AS pairs, total(n * n - alike) AS mixed_pairs,
       (SELECT 1 - total(n * n) / (total(n) * total(n))
        FROM (SELECT total(n) AS n FROM cells GROUP BY owner)) AS mixed_by_chance
FROM (SELECT total(n) AS n, total(n * n) AS alike FROM cells GROUP BY page);
