-- name: origins
-- A guarded mapping is a stack if its samples reach its top, none is near its bottom, and a thread
-- dwells there: of such mappings that it uses, this was the last one made before it started, or
-- else is the busiest. A sole dweller is named as the owner, unless it may be a guest: another
-- thread was started first after the mapping or, where that is unknown, it uses only one address.
WITH sizes AS (
    SELECT origin_id, max(size) AS size, min(coalesce(born_ns, -1)) AS born_ns,
           min(space_id) AS space_id, min(base) AS base
    FROM regions GROUP BY origin_id),
stack_like AS (
    SELECT origin_id, born_ns FROM use_rollups JOIN sizes USING (origin_id)
    WHERE origin_id IN (SELECT id FROM origins WHERE kind = 'guarded')
    GROUP BY 1 HAVING size >= 65536 AND min(min_offset) >= size / 4
                  AND max(max_offset) >= size - min(size / 8, 65536)),
uses AS (
    SELECT r.origin_id, h.task_id, sum(r.samples) AS samples, min(min_offset) AS lowest,
           max(max_offset) AS highest
    FROM rollups r CROSS JOIN phases h ON h.id = r.phase_id
    WHERE EXISTS (SELECT 1 FROM stack_like) AND r.origin_id IN (SELECT origin_id FROM stack_like)
    GROUP BY 1, 2),
threads AS (
    SELECT id, pid, tid, parent_tid, born_ns,
           max(born_ns) OVER (PARTITION BY recording_id, pid, parent_tid ORDER BY born_ns
                              RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS sibling_born_ns
    FROM tasks WHERE EXISTS (SELECT 1 FROM origins WHERE kind = 'guarded')),
dwellers AS (
    SELECT u.origin_id, t.id AS task_id,
           row_number() OVER (PARTITION BY t.id ORDER BY u.born_ns DESC, u.samples DESC) AS rank,
           iif(u.born_ns < 0, highest > lowest,
               t.parent_tid NOTNULL AND coalesce(t.sibling_born_ns, -1) < u.born_ns) AS is_owner
    FROM (SELECT * FROM uses JOIN stack_like USING (origin_id)) u
    JOIN threads t ON t.id = u.task_id
    WHERE t.tid != t.pid AND coalesce(t.born_ns, -1) >= u.born_ns
      AND t.id NOT IN (SELECT task_id FROM origins WHERE task_id NOTNULL)),
stacks_by_use AS (
    SELECT origin_id, iif(count(*) = 1 AND is_owner, task_id, NULL) AS task_id
    FROM dwellers WHERE rank = 1 GROUP BY 1),
-- Without its executable, a program goes by the name of its first thread.
programs AS (
    SELECT h.space_id, min(h.id), coalesce(m.path, h.comm) AS program, m.build_id
    FROM phases h
    JOIN spaces p ON p.id = h.space_id
    LEFT JOIN modules m ON m.id = p.program_id
    GROUP BY 1),
-- A task's last name in each of its address spaces, since it has another after an exec.
task_names AS (SELECT task_id, space_id, comm, max(id) FROM phases GROUP BY 1, 2),
-- perf reports a mapping anew each time that it grows, so in an import one address is one mapping.
mappings AS (
    SELECT g.id, s.space_id, s.base, g.name, iif(c.mode = 'import', 0, g.id) AS instance,
           iif(c.mode = 'import', max(s.size) OVER (PARTITION BY s.space_id, s.base), s.size)
               AS size
    FROM origins g JOIN sizes s ON s.origin_id = g.id JOIN recordings c ON c.id = g.recording_id
    WHERE g.kind IN ('anon', 'guarded') AND g.id NOT IN (SELECT origin_id FROM stacks_by_use)),
-- In the processes of one program, these are alike: their heaps, the stacks of their first threads,
-- and their first, second or later mappings of one size.
likenesses AS (
    SELECT id, printf('%s:%d:%d', name, size, dense_rank() OVER (
        PARTITION BY space_id, name, size ORDER BY base, instance)) AS likeness
    FROM mappings
    UNION ALL
    SELECT id, 'brk' FROM origins WHERE kind = 'brk'
    UNION ALL
    SELECT id, iif(processes > 1, 'stack:' || comm, NULL) FROM (
        SELECT g.id, coalesce(n.comm, t.comm) AS comm,
               count(*) OVER (PARTITION BY g.recording_id, program, coalesce(n.comm, t.comm))
                   AS processes
        FROM origins g JOIN tasks t ON t.id = g.task_id AND t.tid = t.pid
        JOIN sizes s ON s.origin_id = g.id JOIN programs USING (space_id)
        LEFT JOIN task_names n ON n.task_id = t.id AND n.space_id = s.space_id
        WHERE g.kind = 'stack'))
SELECT g.id, CASE WHEN g.kind != 'guarded' THEN g.kind WHEN u.origin_id THEN 'stack' ELSE 'anon' END
           AS kind,
       iif(u.origin_id, s.size, 0) AS top,
       g.module_id, g.text_offset, coalesce(g.name, n.comm, t.comm) AS name, g.type_name,
       t.tid, s.size, g.shared, printf('%s:%d:%d', c.host, c.started_at, c.start_ns) AS scope,
       s.base, p.program, coalesce(p.build_id, '') || k.likeness AS likeness,
       g.kind IN ('block', 'range') AS has_blocks
FROM origins g
JOIN recordings c ON c.id = g.recording_id
LEFT JOIN stacks_by_use u ON u.origin_id = g.id
LEFT JOIN tasks t ON t.id = coalesce(g.task_id, u.task_id)
LEFT JOIN sizes s ON s.origin_id = g.id
LEFT JOIN task_names n ON n.task_id = t.id AND n.space_id = s.space_id
LEFT JOIN programs p ON p.space_id = s.space_id
LEFT JOIN likenesses k ON k.id = g.id AND p.program NOTNULL;

-- name: add_span
INSERT INTO spans (origin_id, lo, hi, base, object_id, type_id, element_size, typed_bytes,
                   type_start)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);
