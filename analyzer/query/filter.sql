-- name: remove
DROP VIEW IF EXISTS temp.filtered_facts;
DROP VIEW IF EXISTS temp.filtered_rows;
DROP TABLE IF EXISTS temp.kept_facts;
DROP TABLE IF EXISTS temp.filter;
DROP TABLE IF EXISTS temp.chosen_phases;
DROP TABLE IF EXISTS temp.chosen_objects;
DROP TABLE IF EXISTS temp.chosen_types;
DROP TABLE IF EXISTS temp.chosen_instructions;
DROP TABLE IF EXISTS temp.chosen_frames;
DROP TABLE IF EXISTS temp.chosen_cpus;

-- name: create
CREATE TEMP TABLE filter (from_ns, to_ns, by_time, by_task, by_object, by_type,
                          by_function, by_cpu, first_row INTEGER, last_row INTEGER);
CREATE TEMP TABLE chosen_phases (id INTEGER PRIMARY KEY, task_id INTEGER, recording_id INTEGER);
CREATE TEMP TABLE chosen_objects (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE chosen_types (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE chosen_instructions (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE chosen_frames (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE chosen_cpus (id INTEGER PRIMARY KEY);

-- name: describe
INSERT INTO filter VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, (SELECT min(id) FROM sample_rows),
                           (SELECT max(id) FROM sample_rows));

-- name: narrow_to_time
-- To the rows of the slices in that time, and then to the first and last row that are in it.
-- Slice 0 also has any samples from before the start. Older formats do not know a slice's rows.
UPDATE filter SET (first_row, last_row) = (
    SELECT min(coalesce(s.first_row, filter.first_row)), max(coalesce(s.last_row, filter.last_row))
    FROM slice_rollups s
    CROSS JOIN events e ON e.id = s.event_id
    CROSS JOIN recordings c ON c.id = e.recording_id
    WHERE (slice + 1) * slice_ns > from_ns AND (slice * slice_ns < to_ns OR slice = 0))
WHERE NOT EXISTS (SELECT 1 FROM recordings WHERE slice_ns ISNULL);
UPDATE filter SET
    first_row = (SELECT id FROM sample_rows WHERE id BETWEEN first_row AND last_row
                 AND time_ns >= from_ns AND time_ns < to_ns ORDER BY id LIMIT 1),
    last_row = (SELECT id FROM sample_rows WHERE id BETWEEN first_row AND last_row
                AND time_ns >= from_ns AND time_ns < to_ns ORDER BY id DESC LIMIT 1);

-- name: choose_phases
-- The kernel keeps only the first 15 bytes of a task's name. A name that no task has may be the
-- start of a title.
INSERT INTO chosen_phases
SELECT h.id, t.id, t.recording_id
FROM phases h JOIN tasks t ON t.id = h.task_id
WHERE (?1 IS NULL OR instr(',' || ?1 || ',', ',' || t.recording_id || ','))
  AND (?2 IS NULL OR instr(',' || ?2 || ',', ',' || t.pid || ','))
  AND (?3 IS NULL OR instr(',' || ?3 || ',', ',' || t.tid || ','))
  AND (?4 IS NULL OR h.comm IN (?4, CAST(substr(CAST(?4 AS BLOB), 1, 15) AS TEXT))
       OR h.space_id IN (SELECT space_id FROM titles WHERE instr(title || ' ', ?4 || ' ') = 1
                           AND NOT EXISTS (SELECT 1 FROM phases WHERE comm = ?4)))
  AND (?5 IS NULL OR h.space_id IN (SELECT process_id FROM process_rows
                                    WHERE ?5 IN (program, coalesce(basename(program), comm),
                                                 build_id)));

-- name: choose_objects
-- Only the closest kind of match counts, so that `buf` does not also choose `buffer`.
WITH matches AS (
    SELECT id, CASE WHEN '#' || id = ?1 THEN 0
                    WHEN ?1 IN (label, o.name, o.variable) THEN 1
                    WHEN (o.kind = 'heap' AND function = ?1) OR ?1 IN (basename(o.name), stem)
                    THEN 2
                    -- A member alone, or an array without its brackets.
                    WHEN substr('.' || rtrim(o.variable, '[]'), -length(?1) - 1)
                         IN ('.' || ?1, '>' || ?1, ':' || ?1) THEN 3
                    WHEN instr(o.name, ?1) OR instr(stem, ?1) THEN 4 END AS distance
    FROM object_rows o JOIN object_labels USING (id))
INSERT INTO chosen_objects
SELECT id FROM matches WHERE distance = (SELECT min(distance) FROM matches);

-- name: forget_objects
DELETE FROM chosen_objects;

-- name: choose_types
INSERT INTO chosen_types
SELECT id FROM types
WHERE name_distance(name, ?1) = (SELECT min(name_distance(name, ?1)) FROM types);

-- name: choose_code
INSERT INTO chosen_instructions
SELECT DISTINCT instruction_id FROM function_frames WHERE function IN matched_functions;
INSERT INTO chosen_frames SELECT frame_id FROM own_callers;

-- name: choose_cpu
INSERT INTO chosen_cpus VALUES (?1);

-- name: knows_cpus
SELECT EXISTS (SELECT 1 FROM sample_rows WHERE cpu NOTNULL)
       OR NOT EXISTS (SELECT 1 FROM sample_rows);

-- name: pass_all
CREATE TEMP VIEW filtered_facts AS SELECT * FROM facts;
CREATE TEMP VIEW filtered_rows AS SELECT * FROM named_rows;

-- name: pass_some
CREATE TEMP VIEW filtered_rows AS
SELECT s.* FROM filter f CROSS JOIN named_rows s
WHERE s.id BETWEEN first_row AND last_row
  AND (NOT by_time OR (s.time_ns >= from_ns AND s.time_ns < to_ns))
  AND (NOT by_task OR s.phase_id IN (SELECT id FROM chosen_phases))
  AND (NOT by_cpu OR s.cpu IN chosen_cpus)
  AND (NOT by_function OR s.instruction_id IN chosen_instructions
       OR (s.frame_id IN chosen_frames
           AND s.instruction_id IN (SELECT instruction_id FROM instruction_names WHERE in_library)))
  AND (NOT by_object OR s.object_id IN chosen_objects)
  AND (NOT by_type OR s.type_id IN chosen_types);
CREATE TEMP TABLE kept_facts AS SELECT * FROM facts WHERE 0;
CREATE TEMP VIEW filtered_facts AS SELECT * FROM kept_facts;

-- name: keep_from_facts
-- The page asks for one object after another, so those are found by their index.
INSERT INTO kept_facts
SELECT s.*
FROM (SELECT s.* FROM filter CROSS JOIN facts s WHERE NOT by_object
      UNION ALL
      SELECT * FROM facts WHERE object_id IN chosen_objects) s
CROSS JOIN filter
WHERE (NOT by_task OR s.phase_id IN (SELECT id FROM chosen_phases))
  AND (NOT by_function OR s.instruction_id IN chosen_instructions)
  AND (NOT by_type OR s.type_id IN chosen_types);

-- name: longest_recording
SELECT coalesce(max(duration_ns), (SELECT max(last_ns) FROM facts)) FROM recordings;
