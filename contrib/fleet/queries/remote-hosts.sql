-- The 20 hosts that spend most on memory of another node, for each kind of cost.
-- `remote_share` is of the samples whose nodes are known. `remote_ram` counts those of the unknown
-- ones that the CPU itself says came from remote memory.
WITH hosts AS (
    SELECT source, metric, unit, host,
           sum(CASE WHEN remote = 0 THEN samples ELSE 0 END) AS local,
           sum(CASE WHEN remote = 1 THEN samples ELSE 0 END) AS remote,
           sum(CASE WHEN remote IS NULL THEN samples ELSE 0 END) AS unknown,
           sum(CASE WHEN remote IS NULL AND level = 'remote RAM' THEN samples ELSE 0 END)
               AS remote_ram,
           sum(CASE WHEN remote = 1 OR (remote IS NULL AND level = 'remote RAM') THEN cost END)
               AS remote_cost
    FROM sums GROUP BY source, metric, unit, host),
ranked AS (
    SELECT *, row_number() OVER (PARTITION BY source, metric, unit
                                 ORDER BY remote_cost DESC, host NULLS LAST) AS place
    FROM hosts WHERE remote_cost IS NOT NULL)
SELECT source, metric, host, round(remote / nullif(local + remote, 0), 4) AS remote_share,
       local, remote, unknown, remote_ram, remote_cost, unit
FROM ranked WHERE place <= 20
ORDER BY source, metric, unit, place;
