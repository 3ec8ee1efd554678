-- name: create_names
-- On the right of a LEFT JOIN, a view that joins tables would be worked out for every instruction.
CREATE TEMP VIEW IF NOT EXISTS lead_names AS
SELECT id AS instruction_id, ip, offset, role,
       (SELECT path FROM modules WHERE id = i.module_id) AS module,
       (SELECT function FROM instruction_names WHERE instruction_id = i.id) AS function,
       (SELECT file FROM instruction_names WHERE instruction_id = i.id) AS file,
       (SELECT line FROM instruction_names WHERE instruction_id = i.id) AS line,
       (SELECT own_function FROM instruction_names WHERE instruction_id = i.id) AS own_function,
       (SELECT own_file FROM instruction_names WHERE instruction_id = i.id) AS own_file,
       (SELECT own_line FROM instruction_names WHERE instruction_id = i.id) AS own_line,
       (SELECT coalesce(own_function, function) FROM instruction_names WHERE instruction_id = i.id)
           AS lead_function,
       (SELECT iif(own_function ISNULL AND own_file ISNULL, file, own_file)
        FROM instruction_names WHERE instruction_id = i.id) AS lead_file,
       (SELECT iif(own_function ISNULL AND own_file ISNULL, line, own_line)
        FROM instruction_names WHERE instruction_id = i.id) AS lead_line
FROM instructions i;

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
