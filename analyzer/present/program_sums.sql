-- name: name_programs
-- Programs of one name are told apart by their builds.
CREATE TEMP VIEW IF NOT EXISTS program_names AS
SELECT program_key, name,
       name || iif(count(*) OVER (PARTITION BY name) > 1,
                   coalesce(' ' || substr(build_id, 1, 7), ''), '') AS label
FROM (SELECT program_key, min(coalesce(basename(program), comm)) AS name, build_id
      FROM process_rows GROUP BY 1);

-- name: sums
-- ?1 groups by program, and ?2 says that the capture has several recordings. The bare columns are
-- those of the costliest process.
WITH uses AS (
    SELECT h.space_id, f.object_id, sum(samples) AS samples, total(cost) AS cost,
           total(variance) AS variance, total(store_cost) AS store_cost,
           sum(samples * remote) AS remote, sum(samples) FILTER (WHERE remote NOTNULL) AS placed
    FROM chosen_facts f CROSS JOIN phases h ON h.id = f.phase_id GROUP BY 1, 2),
keys AS (SELECT process_id, iif(?1, program_key, process_id) AS key FROM process_rows),
grouped AS (
    SELECT key, object_id, sum(samples) AS samples, total(cost) AS cost,
           total(variance) AS variance, total(store_cost) AS store_cost, total(remote) AS remote,
           sum(placed) AS placed
    FROM uses JOIN keys ON process_id = space_id GROUP BY 1, 2),
sums AS (
    SELECT key, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost, total(remote) / sum(placed) AS remote_share,
           heaviest(object_id, cost, samples) AS object_id,
           heaviest_part(object_id, cost, samples) AS object_share
    FROM grouped GROUP BY 1),
members AS (
    SELECT key, count(*) AS processes, sum(threads) AS threads, max(cost), process_id
    FROM (SELECT space_id, total(cost) AS cost FROM uses GROUP BY 1)
    JOIN (SELECT space_id, count(DISTINCT task_id) AS threads FROM phases
          WHERE id IN (SELECT phase_id FROM chosen_facts) GROUP BY 1) USING (space_id)
    JOIN keys ON process_id = space_id GROUP BY 1)
SELECT share(s.cost) AS share, share_error(s.cost, s.variance) AS share_error,
       store_share(s.store_cost) AS store_share, s.samples, m.processes, m.threads, p.process_id,
       p.capture_id, r.host, CASE WHEN ?2 THEN r.id || coalesce(' ' || r.host, '') END AS recording,
       p.pid, p.inner_pid, p.comm, p.program, p.build_id, p.title, p.cgroup,
       n.name, n.label, coalesce(short_title(p.title), p.comm) AS shown_title,
       iif((SELECT min(cgroup) < max(cgroup) FROM process_rows),
           replace(p.cgroup, '/system.slice/', ''), NULL) AS shown_cgroup,
       s.remote_share, s.object_id, o.name AS object, o.variable, o.label AS object_label,
       s.object_share
FROM sums s
JOIN members m ON m.key = s.key
JOIN process_rows p ON p.process_id = m.process_id
JOIN program_names n ON n.program_key = p.program_key
JOIN recordings r ON r.id = p.capture_id
LEFT JOIN object_labels o ON o.id = s.object_id
ORDER BY share DESC, store_share DESC, s.samples DESC, p.process_id;

-- name: headline
SELECT label AS name, share(total(cost)) AS share, count(*) OVER () AS programs
FROM process_rows p
JOIN program_names USING (program_key)
JOIN (SELECT h.space_id, total(cost) AS cost
      FROM chosen_facts f CROSS JOIN phases h ON h.id = f.phase_id GROUP BY 1) f
    ON f.space_id = p.process_id
GROUP BY program_key ORDER BY share DESC, label LIMIT ?1;
