-- The private views that give each sample its names. Reports and views.sql read them.

-- The sampled address spaces. The bare column `comm` is that of the main thread's latest phase, or
-- else of the first phase. Two builds at one path are two programs, and one build at two paths is
-- one. Without its executable, a program goes by its processes' name.
CREATE VIEW IF NOT EXISTS process_rows AS
SELECT p.id AS process_id, p.recording_id AS capture_id, p.pid, n.comm, m.path AS program,
       m.build_id, t.title, t.cgroup, t.inner_pid,
       coalesce(m.build_id, m.path, n.comm, '') AS program_key
FROM (SELECT h.space_id, h.comm, max(iif(t.tid = t.pid, h.id, -h.id))
      FROM phases h JOIN tasks t ON t.id = h.task_id GROUP BY 1) n
JOIN spaces p ON p.id = n.space_id
LEFT JOIN modules m ON m.id = p.program_id
LEFT JOIN titles t ON t.space_id = p.id;

-- sample_rows with what each one hit. An older format may bring its own: see migration.h.
CREATE VIEW IF NOT EXISTS named_rows AS
SELECT s.*, r.origin_id, coalesce(r.base, 0) + s.offset AS addr,
       coalesce(u.object_id, x.object_id) AS object_id,
       coalesce(s.offset - u.base, u.object_offset, x.object_offset) AS object_offset,
       coalesce(u.type_id, x.type_id) AS type_id, coalesce(u.field_id, x.field_id) AS field_id
FROM sample_rows s
LEFT JOIN regions r ON r.id = s.region_id
LEFT JOIN use_names u ON u.instruction_id = s.instruction_id AND u.origin_id = r.origin_id
LEFT JOIN row_names x ON x.sample_id = s.id;
