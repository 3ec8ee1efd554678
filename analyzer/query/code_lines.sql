-- name: is_grouped
SELECT count(*) FROM temp.sqlite_master WHERE name = 'line_names';

-- name: group
-- A line's id is that of its first instruction. Modules go by path: each recording has its own row.
CREATE TEMP TABLE IF NOT EXISTS code_lines (instruction_id INTEGER PRIMARY KEY, line_id INTEGER,
                                            function_id INTEGER);
INSERT OR REPLACE INTO code_lines
SELECT i.id, min(i.id) OVER (
    PARTITION BY n.line, n.function, n.file, m.path,
                 CASE WHEN n.function ISNULL AND n.line ISNULL THEN coalesce(i.offset, i.ip) END),
       min(i.id) OVER (PARTITION BY n.function)
FROM instructions i
LEFT JOIN instruction_names n ON n.instruction_id = i.id
LEFT JOIN modules m ON m.id = i.module_id
WHERE i.role != 'return';

CREATE TEMP VIEW line_names AS
SELECT i.id AS line_id, m.path AS module, n.function, n.file, n.line,
       coalesce(n.function,
                CASE WHEN i.offset >= 0 THEN basename(m.path) || printf('+0x%x', i.offset) END,
                printf('0x%x', i.ip)) AS label,
       coalesce(basename(n.file) || ':' || n.line,
                CASE WHEN n.function NOTNULL THEN basename(m.path) END) AS place
FROM instructions i
LEFT JOIN instruction_names n ON n.instruction_id = i.id
LEFT JOIN modules m ON m.id = i.module_id;
