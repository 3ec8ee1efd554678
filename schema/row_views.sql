-- The private views that give each sample its names. Reports and views.sql read them.

-- The sampled address spaces. The bare column `comm` is that of the main thread's latest phase, or
-- else of the first phase. Two builds at one path are two programs, and one build at two paths is
-- one. Without its executable, a program goes by its processes' name.
CREATE VIEW process_rows AS
SELECT p.id AS process_id, p.recording_id AS capture_id, p.pid, n.comm, m.path AS program,
       m.build_id, t.title, t.cgroup, t.inner_pid,
       coalesce(m.build_id, m.path, n.comm, '') AS program_key
FROM (SELECT h.space_id, h.comm, max(iif(t.tid = t.pid, h.id, -h.id))
      FROM phases h JOIN tasks t ON t.id = h.task_id GROUP BY 1) n
JOIN spaces p ON p.id = n.space_id
LEFT JOIN modules m ON m.id = p.program_id
LEFT JOIN titles t ON t.space_id = p.id;

-- sample_rows with the object that each one hit.
CREATE VIEW placed_rows AS
SELECT s.*, r.origin_id,
       coalesce(r.base, 0) + s.offset AS addr,
       coalesce(l.object_id, q.object_id, z.object_id, p.object_id) AS object_id,
       CASE WHEN l.object_id IS NULL THEN s.offset - p.base ELSE l.object_offset END
           AS object_offset,
       l.stack_type_id, p.type_is_sure,
       CASE WHEN p.typed_bytes IS NULL OR s.offset - p.base < p.typed_bytes THEN p.type_id END
           AS span_type_id,
       p.element_size, coalesce(p.type_start, 0) AS type_start,
       coalesce((s.offset - p.base - coalesce(p.type_start, 0)) % p.element_size,
                s.offset - p.base - coalesce(p.type_start, 0)) AS element_offset
FROM sample_rows s
LEFT JOIN regions r ON r.id = s.region_id
LEFT JOIN origins g ON g.id = r.origin_id
LEFT JOIN instruction_names l ON l.instruction_id = s.instruction_id AND g.kind = 'stack'
LEFT JOIN spans p ON p.origin_id = r.origin_id AND s.offset < p.hi AND p.lo = (
    SELECT max(lo) FROM spans WHERE origin_id = r.origin_id AND lo <= s.offset)
LEFT JOIN instruction_parts q ON p.is_divided AND q.origin_id = p.origin_id
    AND q.instruction_id = s.instruction_id
LEFT JOIN size_parts z ON p.is_divided AND z.origin_id = p.origin_id AND z.size = r.size;

-- The same with type and field. The address decides them where the span's type is sure,
-- or the instruction says nothing; else the instruction does. A rough address decides no field.
CREATE VIEW typed_rows AS
SELECT s.*, n.has_union_members,
       coalesce(s.stack_type_id, y.id, n.type_id) AS type_id,
       CASE WHEN s.stack_type_id NOT NULL THEN NULL
            WHEN y.id IS NULL OR n.has_rough_addresses THEN n.field_id ELSE (
           SELECT f.field_id FROM field_ranges f
           WHERE f.type_id = y.id AND f.lo <= s.element_offset AND f.hi > s.element_offset
             AND (s.element_offset - f.lo) % f.stride < f.width
           ORDER BY f.lo DESC LIMIT 1)
       END AS whole_field_id
FROM placed_rows s
LEFT JOIN instruction_names n ON n.instruction_id = s.instruction_id
LEFT JOIN types y ON y.id = s.span_type_id AND (s.type_is_sure OR n.type_id IS NULL)
    AND (n.has_rough_addresses IS NULL OR n.field_id IS NULL);

-- The same with the member in place of its union, where the instruction tells it.
CREATE VIEW named_rows AS
SELECT s.*,
       CASE WHEN has_union_members THEN coalesce((
           SELECT field_id FROM union_members
           WHERE instruction_id = s.instruction_id AND union_id = s.whole_field_id), whole_field_id)
       ELSE whole_field_id END AS field_id
FROM typed_rows s;
