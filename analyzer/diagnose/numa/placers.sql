-- Makes numa_placers: for each object, the node, thread and code that first touched most of it.
-- It ignores the report's filter, since who placed an object does not depend on who is looked at.
DROP TABLE IF EXISTS temp.numa_touches;
DROP TABLE IF EXISTS temp.numa_placers;

CREATE TEMP TABLE numa_touches AS
WITH faults AS (
    SELECT f.object_id, e.recording_id, h.task_id, a.cpu_node, f.instruction_id,
           sum(f.period) AS touches, total(1.0 * f.period * coalesce(a.page_size, 4096)) AS bytes,
           min(f.min_offset) AS lo, max(f.max_offset) AS hi,
           min(f.first_ns) AS first_ns, max(f.last_ns) AS last_ns
    FROM facts f
    JOIN accesses a ON a.id = f.access_id
    JOIN events e ON e.id = a.event_id
    JOIN phases h ON h.id = f.phase_id
    WHERE (e.first_touch OR e.counts_faults) AND f.object_id IS NOT NULL AND a.refault IS NULL
      AND (a.node_gap GLOB 'zero page*') IS NOT 1     -- reading it placed nothing
    GROUP BY 1, 2, 3, 4, 5),
-- Looks through inlined library code, such as std::fill, to the program's own.
located AS (
    SELECT f.*, lead_function AS function, lead_file AS file, lead_line AS line
    FROM faults f LEFT JOIN line_names USING (instruction_id)),
-- An import or a capture of format 1 does not mark the hint faults of automatic balancing. There,
-- other code does not count where it only revisits what had been touched densely before it began.
compared AS (
    SELECT *, first_value(coalesce(function, instruction_id)) OVER earlier AS first_code,
           min(lo) FILTER (WHERE touches > 2) OVER earlier AS covered_lo,
           max(hi) FILTER (WHERE touches > 2) OVER earlier AS covered_hi,
           sum(touches) FILTER (WHERE touches > 2) OVER earlier AS covering,
           min(last_ns) FILTER (WHERE touches > 2) OVER earlier AS covered_ns
    FROM located
    WINDOW earlier AS (PARTITION BY object_id, recording_id ORDER BY first_ns
                       ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
SELECT object_id, recording_id, task_id, cpu_node, instruction_id, function, file, line, bytes
FROM (SELECT *, (covered_hi - covered_lo) / (covering - 1) AS spacing FROM compared) t
JOIN (SELECT id, blocks FROM object_rows) o ON o.id = t.object_id
WHERE (recording_id IN (SELECT id FROM recordings WHERE numa_balancing IS NULL)
       AND coalesce(o.blocks, 1) = 1 AND first_ns > covered_ns
       AND coalesce(function, instruction_id) IS NOT first_code AND spacing <= 2 * 2097152
       AND lo >= covered_lo - 2 * spacing AND hi <= covered_hi + 2 * spacing) IS NOT 1;

CREATE TEMP TABLE numa_placers AS
WITH ranked AS (
    SELECT *, sum(bytes) OVER (PARTITION BY object_id, recording_id) AS all_bytes,
           sum(bytes) OVER (PARTITION BY object_id, recording_id, cpu_node) AS node_bytes,
           sum(bytes) OVER (PARTITION BY object_id, recording_id,
                              coalesce(function, instruction_id)) AS code_bytes
    FROM numa_touches),
best AS (
    SELECT *, row_number() OVER (PARTITION BY object_id, recording_id
                                 ORDER BY code_bytes DESC, node_bytes DESC, bytes DESC,
                                          cpu_node, task_id) AS rank
    FROM ranked),
-- A thread that touched a page or two, as an allocator does, is not one of the initialisers.
crews AS (
    SELECT object_id, recording_id, count(*) FILTER (WHERE bytes * 20 >= most) AS threads
    FROM (SELECT object_id, recording_id, sum(bytes) AS bytes,
                 max(sum(bytes)) OVER (PARTITION BY object_id, recording_id) AS most
          FROM numa_touches GROUP BY 1, 2, task_id)
    GROUP BY 1, 2)
SELECT b.object_id, b.recording_id, b.cpu_node AS node,
       1.0 * b.node_bytes / b.all_bytes AS node_share, c.threads, t.tid,
       CASE WHEN t.tid = t.pid THEN 'the main thread' ELSE 'a thread' END
           || ' (' || coalesce(t.comm || ', ', '') || 'tid ' || t.tid || ')' AS thread,
       b.function, b.file, b.line, n.own_function, n.own_file, n.own_line,
       coalesce(b.function || coalesce(' (' || basename(b.file) || ':' || b.line || ')', ''),
                basename(n.module) || printf('+0x%x', n.offset)) AS code
FROM best b
JOIN crews c USING (object_id, recording_id)
JOIN tasks t ON t.id = b.task_id
LEFT JOIN line_names n ON n.instruction_id = b.instruction_id
WHERE b.rank = 1;
CREATE INDEX numa_placers_by_object ON numa_placers (object_id, recording_id);
