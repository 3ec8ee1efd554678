-- name: sum_tasks
-- The bare columns are those of a task's latest phase. Its name says nothing if processes of
-- different titles all have it.
CREATE TEMP TABLE IF NOT EXISTS task_titles AS
SELECT task_id, max(id), comm, title FROM phases JOIN titles USING (space_id) GROUP BY 1;
CREATE INDEX IF NOT EXISTS temp.task_titles_by_task ON task_titles (task_id);
CREATE TEMP TABLE IF NOT EXISTS vague_comms AS
SELECT comm FROM task_titles GROUP BY 1 HAVING min(title) < max(title);

CREATE TEMP TABLE IF NOT EXISTS task_sums (id INTEGER PRIMARY KEY, samples, cost, variance,
                                           store_cost, remote_share, object_id, object_share);
DELETE FROM task_sums;
INSERT INTO task_sums
SELECT task_id, sum(samples), total(cost), total(variance), total(store_cost),
       total(samples * remote) / sum(samples * (remote NOTNULL)),
       heaviest(object_id, cost, samples), heaviest_part(object_id, cost, samples)
FROM chosen_sums WHERE task_id NOTNULL GROUP BY 1;

-- Tasks without samples are listed too, unless the filter is about samples.
INSERT OR IGNORE INTO task_sums (id, samples)
SELECT t.id, 0 FROM filter CROSS JOIN tasks t
WHERE NOT (by_time OR by_object OR by_type OR by_function OR by_cpu)
  AND (NOT by_task OR t.id IN (SELECT task_id FROM chosen_phases)) AND t.is_left_out ISNULL;

-- name: count_tasks
SELECT count(*) FROM task_sums;

-- name: threads
-- The first ?2 of them. ?1 says that the capture has several recordings.
SELECT share(s.cost) AS share, share_error(s.cost, s.variance) AS share_error,
       store_share(s.store_cost) AS store_share, s.samples,
       r.id AS capture_id, r.host,
       CASE WHEN ?1 THEN r.id || coalesce(' ' || r.host, '') END AS recording,
       t.id AS thread_id, t.pid, t.tid, t.comm, n.title,
       iif(t.tid = t.pid AND t.comm IN vague_comms, coalesce(short_title(n.title), t.comm), t.comm)
           AS name,
       coalesce(t.died_ns, r.duration_ns) - coalesce(t.born_ns, 0) AS lifetime_ns,
       s.remote_share, s.object_id, o.name AS object, o.variable, o.label AS object_label,
       s.object_share
FROM (SELECT * FROM task_sums
      ORDER BY share(cost) DESC, store_share(store_cost) DESC, samples DESC, id LIMIT ?2) s
CROSS JOIN tasks t ON t.id = s.id
CROSS JOIN recordings r ON r.id = t.recording_id
LEFT JOIN task_titles n ON n.task_id = t.id
LEFT JOIN object_labels o ON o.id = s.object_id
ORDER BY share DESC, store_share DESC, s.samples DESC, t.id;
