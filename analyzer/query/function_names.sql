-- name: create_matches
DROP TABLE IF EXISTS temp.matched_functions;
CREATE TEMP TABLE matched_functions (name TEXT PRIMARY KEY);
CREATE TEMP VIEW IF NOT EXISTS function_frames AS
SELECT instruction_id, 0 AS depth, function, file, line FROM instruction_names
UNION ALL
SELECT instruction_id, depth, function, file, line FROM inlined_callers;

-- name: match
INSERT INTO matched_functions
SELECT function
FROM (SELECT function, rank() OVER (ORDER BY distance) AS closeness
      FROM (SELECT function, function_distance(function, ?1) AS distance
            FROM (SELECT DISTINCT function FROM function_frames))
      WHERE distance NOTNULL)
WHERE closeness = 1;

-- name: find_own_callers
-- A caller is stored before its callee, so following only falling ids ends the walk.
DROP TABLE IF EXISTS temp.own_callers;
CREATE TEMP TABLE own_callers (frame_id INTEGER PRIMARY KEY, instruction_id INTEGER);
WITH RECURSIVE walk (frame_id, id) AS (
    SELECT id, id FROM frames
    UNION ALL
    SELECT frame_id, f.caller_id
    FROM walk w CROSS JOIN frames f ON f.id = w.id
    CROSS JOIN instruction_names n ON n.instruction_id = f.instruction_id
    WHERE n.in_library AND f.caller_id < f.id)
INSERT OR IGNORE INTO own_callers
SELECT frame_id, f.instruction_id
FROM walk w CROSS JOIN frames f ON f.id = w.id
CROSS JOIN instruction_names n ON n.instruction_id = f.instruction_id
WHERE n.own_function IN matched_functions;

-- name: any_called
SELECT CASE WHEN EXISTS (SELECT 1 FROM own_callers) THEN EXISTS (
    SELECT 1 FROM sample_rows
    WHERE frame_id NOTNULL AND frame_id IN (SELECT frame_id FROM own_callers)
      AND instruction_id IN (SELECT instruction_id FROM instruction_names WHERE in_library)) END;
