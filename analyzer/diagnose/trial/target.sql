-- name: start_choosing
DROP TABLE IF EXISTS temp.fixed_objects;
DROP TABLE IF EXISTS temp.fixed_origins;
CREATE TEMP TABLE fixed_objects (id INTEGER PRIMARY KEY);

-- name: choose_object
INSERT OR IGNORE INTO fixed_objects VALUES (?1);

-- name: find_origins
-- A size of 0 stands for all the other sizes. A part of a block is fixed with the whole block.
CREATE TEMP TABLE fixed_origins AS
WITH wholes AS (
    SELECT origin_id, min(object_id) AS object_id FROM (
        SELECT origin_id, object_id FROM spans
        UNION ALL SELECT origin_id, object_id FROM instruction_parts)
    WHERE object_id IN fixed_objects GROUP BY 1)
SELECT origin_id, object_id, 0 AS size, 0 AS is_spared FROM wholes
UNION ALL
SELECT origin_id, object_id, size, object_id NOT IN fixed_objects FROM size_parts
WHERE object_id IN fixed_objects OR origin_id IN (SELECT origin_id FROM wholes);
CREATE INDEX fixed_origins_by_id ON fixed_origins (origin_id);

-- name: modules
SELECT id, path, build_id, size, mtime_ns FROM modules;

-- name: programs
SELECT DISTINCT p.program_id AS module_id
FROM regions r JOIN spaces p ON p.id = r.space_id
WHERE r.origin_id IN (SELECT origin_id FROM fixed_origins);

-- name: globals
SELECT DISTINCT g.module_id, g.text_offset, p.base, o.size
FROM spans p JOIN origins g ON g.id = p.origin_id JOIN object_rows o ON o.id = p.object_id
WHERE p.object_id IN fixed_objects AND g.kind = 'image' AND p.base NOTNULL AND o.size > 0;

-- name: stacks
-- Those of other objects too, which the target's must be told from.
SELECT s.frame_id, x.object_id, x.size, coalesce(x.is_spared, 1) AS is_spared,
       s.origin_id IN (SELECT origin_id FROM size_parts) AS is_divided
FROM sites s LEFT JOIN fixed_origins x USING (origin_id)
WHERE s.frame_id NOTNULL;

-- name: frame
-- Whether it is the site of the object ?2. A function's name alone does if it has no lines.
SELECT CASE WHEN f.caller_id < f.id THEN f.caller_id END AS caller_id, i.module_id, i.offset,
       EXISTS (SELECT 1 FROM object_rows o JOIN (
                   SELECT function, file, line FROM instruction_names WHERE instruction_id = i.id
                   UNION ALL
                   SELECT function, file, line FROM inlined_callers WHERE instruction_id = i.id) n
               ON n.function = o.function AND n.file IS o.file AND n.line IS o.line
               WHERE o.id = ?2) AS is_site
FROM frames f JOIN instructions i ON i.id = f.instruction_id
WHERE f.id = ?1;
