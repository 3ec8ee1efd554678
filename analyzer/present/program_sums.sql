-- name: is_named
SELECT count(*) FROM temp.sqlite_master WHERE name = 'program_names';

-- name: name_programs
-- A copy of process_rows, which has no index. program_id is as in chosen_sums.
CREATE TEMP TABLE sampled_processes AS
SELECT p.*, coalesce(s.program_id, -s.id) AS program_id
FROM process_rows p CROSS JOIN spaces s ON s.id = p.process_id;
CREATE INDEX temp.sampled_processes_by_id ON sampled_processes (process_id);

CREATE TEMP TABLE program_keys (program_id INTEGER PRIMARY KEY, program_key);
INSERT OR IGNORE INTO program_keys SELECT program_id, program_key FROM sampled_processes;

-- Programs of one name are told apart by their builds.
CREATE TEMP TABLE program_names (program_key PRIMARY KEY, name, label);
INSERT INTO program_names
SELECT program_key, name,
       name || iif(count(*) OVER (PARTITION BY name) > 1,
                   coalesce(' ' || substr(build_id, 1, 7), ''), '')
FROM (SELECT program_key, min(coalesce(basename(program), comm)) AS name, build_id
      FROM sampled_processes GROUP BY 1);

-- name: create_sums
-- A row for each process, or for each program with its costliest process.
DROP TABLE IF EXISTS temp.process_sums;
CREATE TEMP TABLE process_sums (samples, cost, variance, store_cost, remote_share, object_id,
                                object_share, processes, threads, process_id INTEGER);

-- name: sum_processes
INSERT INTO process_sums
SELECT sum(samples), total(cost), total(variance), total(store_cost),
       total(samples * remote) / sum(samples * (remote NOTNULL)),
       heaviest(object_id, cost, samples), heaviest_part(object_id, cost, samples),
       1, count(DISTINCT task_id), space_id
FROM chosen_sums GROUP BY space_id;

-- name: sum_programs
-- The bare column is that of the costliest process.
DROP TABLE IF EXISTS temp.program_members;
CREATE TEMP TABLE program_members (program_key PRIMARY KEY, processes, threads, cost, process_id);
INSERT INTO program_members
SELECT program_key, count(*), sum(threads), max(cost), space_id
FROM (SELECT space_id, program_id, total(cost) AS cost, count(DISTINCT task_id) AS threads
      FROM chosen_sums GROUP BY 1)
CROSS JOIN program_keys USING (program_id) GROUP BY 1;

INSERT INTO process_sums
SELECT sum(samples), total(f.cost), total(variance), total(store_cost),
       total(samples * remote) / sum(samples * (remote NOTNULL)),
       heaviest(object_id, f.cost, samples), heaviest_part(object_id, f.cost, samples),
       m.processes, m.threads, m.process_id
FROM chosen_sums f CROSS JOIN program_keys USING (program_id)
CROSS JOIN program_members m USING (program_key)
GROUP BY program_key;

-- name: sums
-- ?1 says that the capture has several recordings.
SELECT share(s.cost) AS share, share_error(s.cost, s.variance) AS share_error,
       store_share(s.store_cost) AS store_share, s.samples, s.processes, s.threads, p.process_id,
       p.capture_id, r.host, CASE WHEN ?1 THEN r.id || coalesce(' ' || r.host, '') END AS recording,
       p.pid, p.inner_pid, p.comm, p.program, p.build_id, p.title, p.cgroup,
       n.name, n.label, coalesce(short_title(p.title), p.comm) AS shown_title,
       iif((SELECT min(cgroup) < max(cgroup) FROM sampled_processes),
           replace(p.cgroup, '/system.slice/', ''), NULL) AS shown_cgroup,
       s.remote_share, s.object_id, o.name AS object, o.variable, o.label AS object_label,
       s.object_share
FROM process_sums s
CROSS JOIN sampled_processes p ON p.process_id = s.process_id
CROSS JOIN program_names n ON n.program_key = p.program_key
CROSS JOIN recordings r ON r.id = p.capture_id
LEFT JOIN object_labels o ON o.id = s.object_id
ORDER BY share DESC, store_share DESC, s.samples DESC, p.process_id;

-- name: headline
SELECT label AS name, share(total(cost)) AS share, count(*) OVER () AS programs
FROM chosen_sums CROSS JOIN program_keys USING (program_id)
CROSS JOIN program_names USING (program_key)
GROUP BY program_key ORDER BY share DESC, label LIMIT ?1;
