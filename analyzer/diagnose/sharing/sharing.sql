-- name: evidence
-- What the capture has to go on. The filters are left out, as in touch.sql.
WITH by_task AS (
    SELECT a.recording_id, f.task_id, total(f.samples) AS samples,
           total(f.samples) FILTER (WHERE a.addr_quality IN ('exact', 'derived')) AS addressed,
           max(a.addr_quality IN ('exact', 'derived')
               AND (a.op IN ('store', 'update') OR a.locked OR a.hitm OR f.writes_back)) AS writes,
           max(a.hitm) AS hitm,
           max(a.sees_writes) AS sees_writes, max(a.hitm NOTNULL) AS sees_hitm
    FROM capture_sums f
    CROSS JOIN chosen_accesses a ON a.id = f.access_id AND NOT a.counts_faults
    GROUP BY 1, 2)
SELECT (SELECT max(tasks) FROM (SELECT count(*) AS tasks FROM tasks GROUP BY recording_id)) = 1
           AND NOT EXISTS (SELECT 1 FROM recordings WHERE lost_other) AS one_task,
       NOT EXISTS (SELECT 1 FROM chosen_accesses WHERE NOT counts_faults) AS only_faults,
       total(samples) AS samples, total(addressed) AS addressed, max(sees_writes) AS sees_writes,
       max(sees_hitm) AS sees_hitm,
       (SELECT max(samples) FROM (
            SELECT samples, row_number() OVER (PARTITION BY recording_id ORDER BY samples DESC) AS n
            FROM by_task) WHERE n = 2) AS second_thread_samples,
       EXISTS (SELECT 1 FROM by_task WHERE addressed GROUP BY recording_id
               HAVING (count(*) > 1 AND max(writes)) OR max(hitm)) AS worth_reading,
       -- Following a list is no sign of contention, so a `nearby` read does not count.
       (SELECT total(f.samples) FROM capture_sums f
        CROSS JOIN chosen_accesses a ON a.id = f.access_id AND a.op NOTNULL
        CROSS JOIN instructions i ON i.id = f.instruction_id
        WHERE a.measures_time AND (a.addr_quality ISNULL
              OR (a.addr_quality = 'nearby' AND (a.op != 'load' OR i.writes_back)))
        GROUP BY i.id ORDER BY 1 DESC LIMIT 1) AS busiest_unplaced
FROM by_task;
