-- name: create
DROP TABLE IF EXISTS temp.touch_codes;
DROP TABLE IF EXISTS temp.numa_placings;

-- The instructions of one function count as one code. This looks through inlined library code, such
-- as std::fill, to the program's own.
CREATE TEMP TABLE touch_codes (instruction_id INTEGER PRIMARY KEY, code_id INTEGER);
INSERT INTO touch_codes
SELECT instruction_id, dense_rank() OVER (ORDER BY coalesce(lead_function, instruction_id))
FROM lead_names
WHERE instruction_id IN (SELECT instruction_id FROM capture_sums WHERE places_page);

-- `task_ids` is all that touched it, as ",1,5,".
CREATE TEMP TABLE numa_placings (
    object_id INTEGER, recording_id INTEGER, node INTEGER, node_share REAL, threads INTEGER,
    task_ids TEXT, task_id INTEGER, instruction_id INTEGER, PRIMARY KEY (object_id, recording_id));

-- name: touches
SELECT object_id, recording_id, task_id, cpu_node, f.instruction_id, code_id, period AS touches,
       1.0 * period * coalesce(page_size, 4096) AS bytes, min_offset, max_offset, first_ns, last_ns
FROM capture_sums f LEFT JOIN touch_codes USING (instruction_id)
WHERE places_page AND object_id NOTNULL
ORDER BY 1, 2, 3, 4, 5;

-- name: may_hide_hints
-- An import or a capture of format 1 does not mark the hint faults of automatic balancing.
SELECT numa_balancing ISNULL AND coalesce(blocks, 1) = 1
FROM object_rows o, recordings c WHERE o.id = ?1 AND c.id = ?2;

-- name: add
INSERT INTO numa_placings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8);

-- name: describe
DROP TABLE IF EXISTS temp.numa_placers;
CREATE TEMP TABLE numa_placers AS
SELECT p.object_id, p.recording_id, p.node, p.node_share, p.threads, p.task_ids, t.tid,
       CASE WHEN t.tid = t.pid THEN 'the main thread' ELSE 'a thread' END
           || ' (' || coalesce(t.comm || ', ', '') || 'tid ' || t.tid || ')' AS thread,
       lead_function AS function, lead_file AS file, lead_line AS line,
       n.own_function, n.own_file, n.own_line,
       coalesce(lead_function
                    || coalesce(' (' || basename(lead_file) || ':' || lead_line || ')', ''),
                basename(n.module) || printf('+0x%x', n.offset)) AS code
FROM numa_placings p
CROSS JOIN tasks t ON t.id = p.task_id
LEFT JOIN lead_names n ON n.instruction_id = p.instruction_id;
CREATE INDEX numa_placers_by_object ON numa_placers (object_id, recording_id);
