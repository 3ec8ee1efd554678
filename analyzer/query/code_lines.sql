-- name: create_names
CREATE TEMP VIEW IF NOT EXISTS lead_names AS
SELECT i.id AS instruction_id, i.ip, i.offset, i.role, m.path AS module,
       n.function, n.file, n.line, n.own_function, n.own_file, n.own_line,
       coalesce(n.own_function, n.function) AS lead_function,
       iif(n.own_function ISNULL AND n.own_file ISNULL, n.file, n.own_file) AS lead_file,
       iif(n.own_function ISNULL AND n.own_file ISNULL, n.line, n.own_line) AS lead_line
FROM instructions i
LEFT JOIN instruction_names n ON n.instruction_id = i.id
LEFT JOIN modules m ON m.id = i.module_id;

CREATE TEMP VIEW IF NOT EXISTS line_names AS
SELECT *, coalesce(lead_function,
                   CASE WHEN offset >= 0 THEN basename(module) || printf('+0x%x', offset) END,
                   printf('0x%x', ip)) AS label,
       coalesce(basename(lead_file) || ':' || lead_line,
                CASE WHEN lead_function NOTNULL THEN basename(module) END) AS place
FROM lead_names;

-- name: is_grouped
SELECT count(*) FROM temp.sqlite_master WHERE name = 'code_lines';

-- name: group
-- A line's id is that of its first instruction. Modules go by path: each recording has its own row.
CREATE TEMP TABLE code_lines (instruction_id INTEGER PRIMARY KEY, line_id INTEGER,
                              function_id INTEGER, lead_function_id INTEGER);
INSERT INTO code_lines
SELECT instruction_id, min(instruction_id) OVER (
    PARTITION BY lead_line, lead_function, lead_file, module,
                 CASE WHEN lead_function ISNULL AND lead_line ISNULL THEN coalesce(offset, ip) END),
       min(instruction_id) OVER (PARTITION BY function),
       min(instruction_id) OVER (PARTITION BY lead_function)
FROM lead_names WHERE role != 'return';
