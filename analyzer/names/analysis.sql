-- name: begin
SAVEPOINT analysis;

-- name: commit
RELEASE analysis;

-- name: roll_back
ROLLBACK TO analysis;
RELEASE analysis;

-- name: forget_names
DELETE FROM walk_fields;
DELETE FROM walk_steps;
DELETE FROM walks;
DELETE FROM loop_steps;
DELETE FROM loops;
DELETE FROM slice_facts;
DELETE FROM facts;
DELETE FROM row_names;
DELETE FROM use_names;
DELETE FROM union_members;
DELETE FROM inlined_callers;
DELETE FROM instruction_names;
DELETE FROM placement_rows;
DELETE FROM size_parts;
DELETE FROM instruction_parts;
DELETE FROM spans;
DELETE FROM object_rows;
DELETE FROM declared_members;
DELETE FROM declarations;
DELETE FROM inner_parts;
DELETE FROM field_ranges;
DELETE FROM field_rows;
DELETE FROM types;
DELETE FROM name_notes;

-- name: count_unanalysed
SELECT count(*) FROM recordings WHERE NOT analysed;

-- name: recordings
SELECT id, slice_ns FROM recordings;

-- name: wrappers
SELECT DISTINCT function FROM wrappers;

-- name: borrow_rollups
INSERT INTO temp.rollups SELECT * FROM main.rollups;
-- Format 1 has no table of those.
INSERT INTO temp.use_rollups
SELECT access_id, instruction_id, origin_id, samples, min_offset, max_offset, stride
FROM main.rollups;
INSERT INTO temp.slice_rollups (event_id, origin_id, slice, samples, period, latency)
SELECT event_id, origin_id, slice, samples, period, latency FROM main.slice_rollups;

-- name: set_slice
UPDATE recordings SET slice_ns = ?2 WHERE id = ?1;

-- name: set_analysed
UPDATE recordings SET analysed = 1;

-- name: notes
SELECT note FROM name_notes;

-- name: module_notes
SELECT note FROM name_notes WHERE module_id NOT NULL;

-- name: missing_files
SELECT note FROM name_notes WHERE instr(note, '--symfs');

-- name: coverage
WITH totals AS (
    SELECT total(f.samples) AS samples,
           total(f.samples) FILTER (WHERE n.function NOT NULL) AS functions,
           total(f.samples) FILTER (WHERE n.line NOT NULL) AS lines,
           total(f.samples) FILTER (WHERE f.object_id NOT NULL) AS objects,
           total(f.samples) FILTER (WHERE f.type_id NOT NULL) AS types
    FROM facts f
    JOIN accesses a ON a.id = f.access_id
    JOIN events e ON e.id = a.event_id AND NOT e.first_touch
    LEFT JOIN instruction_names n ON n.instruction_id = f.instruction_id)
SELECT functions + lines + types AS names,
       printf('named %,d samples: %.0f%% have a function, %.0f%% a source line, '
              || '%.0f%% an object, %.0f%% a type', samples, 100 * functions / samples,
              100 * lines / samples, 100 * objects / samples, 100 * types / samples) AS note
FROM totals;

-- name: remember_detail
-- How much each module's file has given: 1 for symbols, 2 with source lines as well.
CREATE TEMP VIEW module_detail AS
SELECT path, max(has_symbol) + max(has_line) AS detail
FROM (SELECT m.path, n.function NOT NULL AS has_symbol, n.line NOT NULL AS has_line
      FROM instruction_names n
      JOIN instructions i ON i.id = n.instruction_id
      JOIN modules m ON m.id = i.module_id
      UNION ALL
      SELECT module, variable NOT NULL, line NOT NULL FROM object_rows WHERE module NOT NULL)
GROUP BY path;
CREATE TEMP TABLE earlier_detail AS SELECT * FROM module_detail;

-- name: lost_detail
SELECT path || ' or its debug information is missing, or is of another build' AS note
FROM earlier_detail e LEFT JOIN module_detail d USING (path)
WHERE coalesce(d.detail, 0) < e.detail;
