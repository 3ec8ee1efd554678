-- The views. All but those marked private are a public contract, described in docs/sql.md: add
-- columns, but never remove one or change its meaning. They run in stock SQLite, from 3.34 on.

-- Private: samples and first touches together, spelled out. A query that groups pays for every
-- join, but only for the subqueries whose columns it reads, each of which costs about three joins.
-- So the names that most queries read are joined, and the rest come from subqueries.
CREATE VIEW spelled_rows AS
SELECT s.id AS sample_id, e.recording_id AS capture_id, c.start_ns + s.time_ns AS time_ns,
       s.time_ns AS elapsed_ns, s.cpu, e.source, e.name AS event, e.first_touch,
       coalesce(s.period, e.period) AS period, s.weight, s.weight2,
       s.addr, s.phys_addr, s.addr & -64 AS cacheline,
       s.addr & -coalesce(c.page_size, 4096) AS page,
       a.cpu_node, a.addr_quality, a.mem_node, a.op, a.level, a.hitm, a.data_src, a.tlb_miss,
       a.locked, a.node_gap, a.part, a.page_size, a.refault,
       h.comm, h.task_id AS thread_id, h.space_id AS process_id,
       (SELECT pid FROM tasks WHERE id = h.task_id) AS pid,
       (SELECT tid FROM tasks WHERE id = h.task_id) AS tid,
       (SELECT m.path FROM spaces p JOIN modules m ON m.id = p.program_id
        WHERE p.id = h.space_id) AS program,
       (SELECT ip FROM instructions WHERE id = s.instruction_id) AS ip,
       (SELECT width FROM instructions WHERE id = s.instruction_id) AS width,
       (SELECT m.path FROM instructions i JOIN modules m ON m.id = i.module_id
        WHERE i.id = s.instruction_id) AS module,
       n.function, n.file, n.line,
       (SELECT own_function FROM instruction_names WHERE instruction_id = s.own_id) AS own_function,
       (SELECT own_file FROM instruction_names WHERE instruction_id = s.own_id) AS own_file,
       (SELECT own_line FROM instruction_names WHERE instruction_id = s.own_id) AS own_line,
       s.object_id, s.object_offset, o.kind AS object_kind, o.name AS object, o.variable,
       (SELECT name FROM types WHERE id = s.type_id) AS type, f.name AS field,
       CASE WHEN EXISTS (SELECT 1 FROM touch_links)
            THEN (SELECT touch_id FROM touch_links WHERE sample_id = s.id) END AS first_touch_id,
       s.phase_id, s.access_id, s.instruction_id, s.own_id, s.type_id, s.field_id
-- In a library, the own code is the first caller outside it. Falling ids end the walk.
FROM (SELECT *, CASE
          WHEN frame_id NOTNULL AND (SELECT in_library FROM instruction_names
                                     WHERE instruction_id = n.instruction_id) THEN (
              WITH RECURSIVE walk (instruction_id, next_id) AS (
                  SELECT n.instruction_id, n.frame_id
                  UNION ALL
                  SELECT f.instruction_id, CASE WHEN f.caller_id < f.id THEN f.caller_id END
                  FROM walk k CROSS JOIN frames f ON f.id = k.next_id)
              SELECT instruction_id FROM walk CROSS JOIN instruction_names USING (instruction_id)
              WHERE NOT in_library LIMIT 1)
          ELSE instruction_id END AS own_id
      FROM named_rows n) s
CROSS JOIN accesses a ON a.id = s.access_id
CROSS JOIN events e ON e.id = a.event_id
LEFT JOIN recordings c ON c.id = e.recording_id
LEFT JOIN phases h ON h.id = s.phase_id
LEFT JOIN instruction_names n ON n.instruction_id = s.instruction_id
LEFT JOIN object_rows o ON o.id = s.object_id
LEFT JOIN field_rows f ON f.id = s.field_id;

CREATE VIEW samples AS
SELECT sample_id, capture_id, time_ns, pid, tid, comm, cpu, cpu_node, source, event, period,
       ip, module, function, file, line, addr, addr_quality, phys_addr, mem_node,
       op, level, hitm, weight, data_src, object_kind, object, object_offset, object_id,
       type, field, elapsed_ns, thread_id, weight2, tlb_miss, locked, width, node_gap,
       cacheline, page, part, variable, own_function, own_file, own_line, page_size,
       first_touch_id, process_id, program
FROM spelled_rows WHERE NOT first_touch;

CREATE VIEW first_touches AS
SELECT sample_id, capture_id, time_ns, pid, tid, comm, cpu, cpu_node,
       ip, module, function, file, line, addr, phys_addr, mem_node,
       object_kind, object, object_offset, object_id, elapsed_ns, thread_id, node_gap, page,
       variable, own_function, own_file, own_line, page_size
FROM spelled_rows WHERE first_touch AND refault ISNULL;

CREATE VIEW hint_faults AS
SELECT sample_id, capture_id, time_ns, pid, tid, comm, cpu, cpu_node,
       ip, module, function, file, line, addr, phys_addr, mem_node,
       object_kind, object, object_offset, object_id, elapsed_ns, thread_id, node_gap, page,
       variable, own_function, own_file, own_line, page_size,
       refault != 'hint' AS moved, refault = 'return' AS moved_back
FROM spelled_rows WHERE refault IN ('hint', 'move', 'return');

CREATE VIEW placement AS
SELECT object_id, node, sum(bytes) AS bytes,
       iif(count(huge_bytes) = count(*), sum(huge_bytes), NULL) AS huge_bytes,
       recording_id AS capture_id, max(time_ns) AS elapsed_ns, max(is_estimate) AS estimated,
       group_concat(DISTINCT policy) AS policy
FROM placement_rows GROUP BY object_id, recording_id, node;

CREATE VIEW captures AS
SELECT id, command, host, source, samples, lost, throttled, not_memory, complete,
       mode, source_reason, lost_other, kernel, arch, cpu_model, started_at, start_ns,
       duration_ns, cpu_ns, unsampled_cpu_ns,
       (SELECT cpu_ns FROM time_parts WHERE recording_id = recordings.id AND part = 'kernel')
           AS kernel_cpu_ns,
       tlb_entries, huge_pages, page_faults, numa_balancing, machine_moved_pages
FROM recordings;

CREATE VIEW account AS
SELECT recording_id AS capture_id, part, cpu_ns, samples FROM time_parts;

CREATE VIEW threads AS
SELECT t.id AS thread_id, t.recording_id AS capture_id, t.pid, t.tid, t.comm, t.parent_tid,
       c.start_ns + t.born_ns AS start_ns, c.start_ns + t.died_ns AS end_ns,
       iif(t.is_left_out, NULL, t.samples) AS samples,
       s.cpus, s.memory_nodes, s.memory_policy, s.moved_pages - s.moved_before AS moved_pages
FROM tasks t JOIN recordings c ON c.id = t.recording_id
LEFT JOIN task_settings s ON s.task_id = t.id;

CREATE VIEW processes AS
SELECT process_id, capture_id, pid, comm, program, build_id, title, cgroup, inner_pid
FROM process_rows;

CREATE VIEW nodes AS
SELECT recording_id AS capture_id, node, cpus, memory_bytes, least_free_bytes, was_full
FROM node_rows;

CREATE VIEW caches AS
SELECT recording_id AS capture_id, level, bytes, ways, sets, cpus FROM cache_rows;

CREATE VIEW objects AS
SELECT o.id AS object_id, o.name AS object, o.kind AS object_kind, o.variable, y.name AS type,
       o.size, coalesce(o.element_size, y.size) AS element_size, o.blocks, o.file, o.line,
       o.function, o.module, o.processes
FROM object_rows o LEFT JOIN types y ON y.id = o.type_id;

-- Layouts that differ in what is not shown here must not double a join on type and field.
CREATE VIEW fields AS
SELECT DISTINCT y.name AS type, f.name AS field, f.offset, f.size, f.bit_offset, f.bit_size
FROM field_rows f JOIN types y ON y.id = f.type_id;

-- Private: the functions that an instruction is in. Nesting 0 is the innermost.
CREATE VIEW source_frames AS
SELECT n.*, i.ip, m.path AS module,
       n.nesting < (SELECT count(*) FROM inlined_callers WHERE instruction_id = i.id) AS inlined
FROM (SELECT i.id AS instruction_id, 0 AS nesting, function, file, line
      FROM instructions i LEFT JOIN instruction_names ON instruction_id = i.id
      UNION ALL
      SELECT instruction_id, depth, function, file, line FROM inlined_callers) n
JOIN instructions i ON i.id = n.instruction_id
LEFT JOIN modules m ON m.id = i.module_id;

-- Each distinct stack is walked once, however many samples have it. A caller is stored before its
-- callee, so following only falling ids ends the walk even in a damaged file.
CREATE VIEW stacks AS
WITH RECURSIVE walk (first_id, callers_id, depth, instruction_id, next_id) AS (
    SELECT instruction_id, frame_id, 0, instruction_id, frame_id
    FROM (SELECT DISTINCT instruction_id, frame_id FROM sample_rows)
    UNION ALL
    SELECT w.first_id, w.callers_id,
           w.depth + 1 + (SELECT count(*) FROM inlined_callers
                          WHERE instruction_id = w.instruction_id),
           f.instruction_id, CASE WHEN f.caller_id < f.id THEN f.caller_id END
    FROM walk w JOIN frames f ON f.id = w.next_id)
SELECT s.id AS sample_id, w.depth + coalesce(n.nesting, 0) AS depth,
       n.function, n.file, n.line, n.inlined, n.module, n.ip
FROM sample_rows s
CROSS JOIN accesses a ON a.id = s.access_id
CROSS JOIN events e ON e.id = a.event_id AND NOT e.first_touch
CROSS JOIN walk w ON w.first_id IS s.instruction_id AND w.callers_id IS s.frame_id
LEFT JOIN source_frames n ON n.instruction_id = w.instruction_id;

CREATE VIEW allocation_stacks AS
WITH RECURSIVE walk (object_id, depth, instruction_id, next_id) AS (
    SELECT o.id, 0, f.instruction_id, f.caller_id
    FROM object_rows o JOIN frames f ON f.id = o.frame_id
    UNION ALL
    SELECT w.object_id,
           w.depth + 1 + (SELECT count(*) FROM inlined_callers
                          WHERE instruction_id = w.instruction_id),
           f.instruction_id, CASE WHEN f.caller_id < f.id THEN f.caller_id END
    FROM walk w JOIN frames f ON f.id = w.next_id)
SELECT w.object_id, w.depth + n.nesting AS depth,
       n.function, n.file, n.line, n.inlined, n.module, n.ip
FROM walk w JOIN source_frames n ON n.instruction_id = w.instruction_id;
