-- name: threads
-- Tasks without samples are listed too, unless the filter is about samples.
WITH uses AS (
    SELECT h.task_id, f.object_id, sum(samples) AS samples, total(cost) AS cost,
           total(variance) AS variance, total(store_cost) AS store_cost,
           sum(samples * remote) AS remote, sum(samples) FILTER (WHERE remote NOTNULL) AS placed
    FROM chosen_facts f CROSS JOIN phases h ON h.id = f.phase_id
    GROUP BY 1, 2),
sums AS (
    SELECT task_id, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost, total(remote) / sum(placed) AS remote_share,
           heaviest(object_id, cost, samples) AS object_id,
           heaviest_part(object_id, cost, samples) AS object_share
    FROM uses GROUP BY 1),
-- The bare columns are those of a task's latest phase.
titled AS (
    SELECT task_id, max(id), comm, title FROM phases JOIN titles USING (space_id) GROUP BY 1)
SELECT share(s.cost) AS share, share_error(s.cost, s.variance) AS share_error,
       store_share(s.store_cost) AS store_share, coalesce(s.samples, 0) AS samples,
       r.id AS capture_id, r.host,
       CASE WHEN ?1 THEN r.id || coalesce(' ' || r.host, '') END AS recording,
       t.id AS thread_id, t.pid, t.tid, t.comm, n.title,
       -- A name says nothing if processes of different titles all have it.
       iif(t.tid = t.pid AND t.comm IN (SELECT comm FROM titled GROUP BY 1
                                        HAVING min(title) < max(title)),
           coalesce(short_title(n.title), t.comm), t.comm) AS name,
       coalesce(t.died_ns, r.duration_ns) - coalesce(t.born_ns, 0) AS lifetime_ns,
       s.remote_share, s.object_id, o.name AS object, o.variable, o.label AS object_label,
       s.object_share
FROM tasks t
JOIN recordings r ON r.id = t.recording_id
LEFT JOIN sums s ON s.task_id = t.id
LEFT JOIN titled n ON n.task_id = t.id
LEFT JOIN object_labels o ON o.id = s.object_id
WHERE s.samples OR (SELECT NOT (by_time OR by_object OR by_type OR by_function OR by_cpu)
                           AND (NOT by_task OR t.id IN (SELECT task_id FROM chosen_phases))
                           AND t.is_left_out ISNULL
                    FROM filter)
ORDER BY share DESC, store_share DESC, samples DESC, t.id;
