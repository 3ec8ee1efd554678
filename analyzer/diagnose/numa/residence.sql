-- Makes numa_residence: for each object, what it has resident and what automatic balancing did to
-- it. Like numa_placers, it ignores the report's filter.
DROP TABLE IF EXISTS temp.numa_residence;

CREATE TEMP TABLE numa_residence AS
WITH parts AS (
    SELECT f.object_id, f.recording_id, 0 AS bytes, NULL AS policy, 0 AS shifted,
           1.0 * f.period * coalesce(a.page_size, 4096) AS hinted, a.refault, f.period AS faults
    FROM capture_sums f CROSS JOIN accesses a ON a.id = f.access_id
    WHERE EXISTS (SELECT 1 FROM recordings WHERE numa_balancing)
      AND a.refault IN ('hint', 'move', 'return') AND f.object_id IS NOT NULL
    UNION ALL
    SELECT object_id, recording_id, bytes, policy, shifted_bytes, 0, NULL, 0 FROM placement_rows),
-- A block's first and last page, which it shares with others, are often left out of an mbind.
policies AS (
    SELECT object_id, recording_id, group_concat(policy, ', ') AS policy
    FROM (SELECT object_id, recording_id, policy, total(bytes) AS bytes,
                 total(total(bytes)) OVER (PARTITION BY object_id, recording_id) AS all_bytes
          FROM placement_rows GROUP BY 1, 2, 3 ORDER BY 1, 2, 4 DESC)
    WHERE bytes * 20 >= all_bytes GROUP BY 1, 2)
-- A hint fault shows a move only if the page's node was known before. After an attach, the first
-- move shows only as a shift between two surveys, which for many blocks could also be new ones.
SELECT object_id, recording_id, total(p.bytes) AS resident_bytes, y.policy,
       max(total(hinted) FILTER (WHERE refault != 'hint'),
           iif(coalesce(o.blocks, 1) = 1, min(total(shifted), total(hinted)), 0)) AS moved_bytes,
       total(hinted) FILTER (WHERE refault = 'return') AS returned_bytes,
       total(faults) FILTER (WHERE refault = 'return') AS returns
FROM parts p
JOIN object_rows o ON o.id = p.object_id
LEFT JOIN policies y USING (object_id, recording_id)
GROUP BY 1, 2;
CREATE INDEX numa_residence_by_object ON numa_residence (object_id, recording_id);
