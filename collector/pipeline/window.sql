-- name: open_window
-- `main` is what the writer writes. `stretch` has the same tables, and is filled at each turn.
PRAGMA temp_store = MEMORY;
ATTACH ':memory:' AS stretch;

-- Those of the stretch. The first is its start, which has none of its rows, and the last its end.
CREATE TEMP TABLE turns (id INTEGER PRIMARY KEY, time_ns INTEGER, last_row INTEGER);
INSERT INTO turns VALUES (0, 0, 0);
CREATE TEMP VIEW start AS SELECT * FROM turns ORDER BY id LIMIT 1;

-- The figures that count up from the start of the recording. A stretch gets their growth. Of a
-- site, those are the blocks that must have been freed, since they go beyond its peak.
CREATE TEMP VIEW totals (name, key, value) AS
SELECT 'lost', id, lost FROM recordings
UNION ALL SELECT 'lost_other', id, lost_other FROM recordings
UNION ALL SELECT 'throttled', id, throttled FROM recordings
UNION ALL SELECT 'not_memory', id, not_memory FROM recordings
UNION ALL SELECT 'page_faults', id, page_faults FROM recordings
UNION ALL SELECT 'repeated_faults', id, repeated_faults FROM recordings
UNION ALL SELECT 'machine_moved_pages', id, machine_moved_pages FROM recordings
UNION ALL SELECT 'part_samples', part, samples FROM time_parts
UNION ALL SELECT 'part_ns', part, cpu_ns FROM time_parts
UNION ALL SELECT 'moved_pages', task_id, moved_pages FROM task_settings WHERE moved_pages
UNION ALL SELECT 'freed_bytes', origin_id, bytes - peak_bytes FROM sites WHERE bytes > peak_bytes
UNION ALL SELECT 'freed_blocks', origin_id, CAST(blocks - 1.0 * blocks * peak_bytes / bytes AS INT)
          FROM sites WHERE bytes > peak_bytes;

CREATE TEMP TABLE past_totals (turn_id, name, key, value, PRIMARY KEY (turn_id, name, key))
WITHOUT ROWID;
CREATE TEMP VIEW earlier AS SELECT * FROM past_totals WHERE turn_id = (SELECT min(id) FROM turns);

-- name: choose_start
DELETE FROM turns WHERE (time_ns < ?1 OR last_row < ?2) AND id < (SELECT max(id) FROM turns);

-- name: add_turn
INSERT INTO turns (time_ns, last_row) VALUES (?1, ?2);

-- name: stretch_start
SELECT min(time_ns) FROM turns;

-- name: stretch_end
SELECT max(time_ns) FROM turns;

-- name: fill_stretch
BEGIN;
DELETE FROM past_totals WHERE turn_id < (SELECT id FROM start);
INSERT INTO past_totals SELECT (SELECT max(id) FROM turns), * FROM totals WHERE value;
-- One old row stays, or SQLite would number the next from 1 again.
DELETE FROM sample_rows WHERE id < (SELECT last_row FROM start);
DELETE FROM touch_links WHERE sample_id <= (SELECT last_row FROM start);

DELETE FROM stretch.sample_rows;
INSERT INTO stretch.sample_rows
SELECT s.id - last_row, max(s.time_ns - start.time_ns, 0), phase_id, cpu, access_id, instruction_id,
       region_id, offset, phys_addr, period, weight, weight2, frame_id
FROM start CROSS JOIN sample_rows s ON s.id > last_row;
DELETE FROM stretch.touch_links;
INSERT INTO stretch.touch_links
SELECT sample_id - last_row, touch_id - last_row FROM start CROSS JOIN touch_links
WHERE touch_id > last_row;

-- The data that those rows refer to.
DELETE FROM stretch.regions;
INSERT INTO stretch.regions
SELECT r.id, origin_id, space_id, base, size, iif(born_ns < time_ns, NULL, born_ns - time_ns),
       max(died_ns - time_ns, 0)
FROM start CROSS JOIN regions r WHERE r.id IN (SELECT region_id FROM stretch.sample_rows);
DELETE FROM stretch.origins;
INSERT INTO stretch.origins
SELECT * FROM origins WHERE id IN (SELECT origin_id FROM stretch.regions);
-- Page faults are put down to the sites that free most, whether or not a sample hit those.
INSERT OR IGNORE INTO stretch.origins
SELECT * FROM origins WHERE id IN (
    SELECT origin_id FROM (
        SELECT origin_id, bytes - peak_bytes - (
           SELECT total(value) FROM earlier WHERE name = 'freed_bytes' AND key = origin_id) AS freed
        FROM sites WHERE bytes > peak_bytes)
    WHERE freed >= 1 << 20 ORDER BY freed DESC LIMIT 32);
DELETE FROM stretch.resident_rows;
INSERT INTO stretch.resident_rows
SELECT * FROM resident_rows WHERE origin_id IN (SELECT origin_id FROM stretch.regions);
UPDATE stretch.resident_rows SET time_ns = max(time_ns - (SELECT time_ns FROM start), 0);
DELETE FROM stretch.sites;
INSERT INTO stretch.sites SELECT * FROM sites WHERE origin_id IN (SELECT id FROM stretch.origins);
UPDATE stretch.sites
SET blocks = blocks - (SELECT total(value) FROM earlier
                       WHERE name = 'freed_blocks' AND key = origin_id),
    bytes = bytes - (SELECT total(value) FROM earlier
                     WHERE name = 'freed_bytes' AND key = origin_id)
WHERE bytes > peak_bytes;

-- Their code.
DELETE FROM stretch.frames;
WITH RECURSIVE used (id) AS (
    SELECT frame_id FROM stretch.sample_rows WHERE frame_id NOTNULL
    UNION SELECT frame_id FROM stretch.sites
    UNION SELECT caller_id FROM used JOIN frames USING (id))
INSERT INTO stretch.frames SELECT * FROM frames WHERE id IN used;
DELETE FROM stretch.instructions;
INSERT INTO stretch.instructions
SELECT * FROM instructions WHERE id IN (SELECT instruction_id FROM stretch.sample_rows
                                        UNION ALL SELECT instruction_id FROM stretch.frames);
DELETE FROM stretch.steps;
INSERT INTO stretch.steps
SELECT * FROM steps WHERE instruction_id IN (SELECT id FROM stretch.instructions);
DELETE FROM stretch.jit_names;
INSERT INTO stretch.jit_names
SELECT * FROM jit_names WHERE instruction_id IN (SELECT id FROM stretch.instructions);
DELETE FROM stretch.accesses;
INSERT INTO stretch.accesses
SELECT * FROM accesses WHERE id IN (SELECT access_id FROM stretch.sample_rows);

-- Their processes, and every task that lived in the stretch.
DELETE FROM stretch.phases;
INSERT INTO stretch.phases
SELECT * FROM phases WHERE id IN (SELECT phase_id FROM stretch.sample_rows);
DELETE FROM stretch.spaces;
INSERT INTO stretch.spaces
SELECT * FROM spaces
WHERE id IN (SELECT space_id FROM stretch.phases UNION ALL SELECT space_id FROM stretch.regions);
DELETE FROM stretch.modules;
INSERT INTO stretch.modules
SELECT * FROM modules
WHERE id IN (SELECT module_id FROM stretch.instructions UNION SELECT program_id FROM stretch.spaces
             UNION SELECT module_id FROM stretch.origins)
   OR path GLOB '*/lib*malloc*'; -- advice depends on the allocator, sampled or not
DELETE FROM stretch.titles;
INSERT INTO stretch.titles SELECT * FROM titles WHERE space_id IN (SELECT id FROM stretch.spaces);
DELETE FROM stretch.tasks;
INSERT INTO stretch.tasks
SELECT t.id, recording_id, pid, tid, comm, parent_tid,
       iif(born_ns < time_ns, NULL, born_ns - time_ns), max(died_ns - time_ns, 0),
       coalesce(n.samples, 0), is_left_out
FROM start CROSS JOIN tasks t
LEFT JOIN (SELECT task_id, sum(samples) AS samples
           FROM (SELECT phase_id, count(*) AS samples FROM stretch.sample_rows
                 WHERE access_id NOT IN (SELECT a.id FROM stretch.accesses a
                                         JOIN events e ON e.id = a.event_id AND e.first_touch)
                 GROUP BY 1) JOIN stretch.phases h ON h.id = phase_id
           GROUP BY 1) n ON n.task_id = t.id
WHERE died_ns ISNULL OR died_ns >= time_ns
   OR t.id IN (SELECT task_id FROM stretch.phases UNION ALL SELECT task_id FROM stretch.origins);
DELETE FROM stretch.task_settings;
INSERT INTO stretch.task_settings
SELECT task_id, cpus, memory_nodes, memory_policy, moved_pages,
       coalesce((SELECT value FROM earlier WHERE name = 'moved_pages' AND key = task_id),
                moved_before)
FROM task_settings WHERE task_id IN (SELECT id FROM stretch.tasks);

-- The machine.
INSERT OR REPLACE INTO stretch.node_rows SELECT * FROM node_rows;
INSERT OR REPLACE INTO stretch.node_distances SELECT * FROM node_distances;
INSERT OR REPLACE INTO stretch.cache_rows SELECT * FROM cache_rows;

-- The recording. What an event achieved is known only of the whole run.
INSERT OR REPLACE INTO stretch.heap_runs SELECT * FROM heap_runs;
INSERT OR REPLACE INTO stretch.events SELECT * FROM events;
UPDATE stretch.events SET delivered = NULL, cpu_ns = NULL WHERE (SELECT time_ns FROM start);
DELETE FROM stretch.recording_notes;
INSERT INTO stretch.recording_notes SELECT * FROM recording_notes;
INSERT OR REPLACE INTO stretch.time_parts
SELECT recording_id, part,
       samples - (SELECT total(value) FROM earlier WHERE name = 'part_samples' AND key = part),
       max(cpu_ns - (SELECT total(value) FROM earlier WHERE name = 'part_ns' AND key = part), 0)
FROM time_parts;
INSERT OR REPLACE INTO stretch.recordings SELECT * FROM recordings;
UPDATE stretch.recordings
SET (started_at, start_ns, duration_ns) = (
        SELECT started_at + min(time_ns) / 1000000000, start_ns + min(time_ns),
               max(time_ns) - min(time_ns) FROM turns),
    (lost, lost_other, throttled, not_memory, page_faults, repeated_faults, machine_moved_pages) = (
        SELECT max(lost - total(value * (name = 'lost')), 0),
               max(lost_other - total(value * (name = 'lost_other')), 0),
               throttled - total(value * (name = 'throttled')),
               not_memory - total(value * (name = 'not_memory')),
               max(page_faults - total(value * (name = 'page_faults')), 0),
               repeated_faults - total(value * (name = 'repeated_faults')),
               machine_moved_pages - total(value * (name = 'machine_moved_pages'))
        FROM earlier),
    samples = (SELECT total(samples) FROM stretch.tasks),
    cpu_ns = (SELECT nullif(sum(cpu_ns), 0) FROM stretch.time_parts),
    complete = 1;
COMMIT;

-- name: drop_ended
-- A process's first thread lends its name to the stack, so it stays for as long as the others.
BEGIN;
DELETE FROM tasks
WHERE died_ns < (SELECT time_ns FROM start) AND id NOT IN (SELECT id FROM stretch.tasks)
  AND (tid != pid OR pid NOT IN (SELECT pid FROM stretch.tasks WHERE pid NOTNULL));
DELETE FROM task_settings WHERE task_id NOT IN (SELECT id FROM tasks);
DELETE FROM phases
WHERE id NOT IN (SELECT id FROM stretch.phases)
  AND id NOT IN (SELECT max(h.id) FROM phases h JOIN tasks t ON t.id = h.task_id GROUP BY t.id);
DELETE FROM spaces
WHERE id NOT IN (SELECT id FROM stretch.spaces)
  AND pid NOT IN (SELECT pid FROM tasks WHERE pid NOTNULL);
DELETE FROM titles WHERE space_id NOT IN (SELECT id FROM spaces);
DELETE FROM regions
WHERE (died_ns < (SELECT time_ns FROM start) OR space_id NOT IN (SELECT id FROM spaces))
  AND space_id NOTNULL AND id NOT IN (SELECT id FROM stretch.regions);
COMMIT;

-- name: drop_unused_ids
-- The heap keeps the ids of its sites, and so those stay, with their frames.
BEGIN;
DELETE FROM origins
WHERE id NOT IN (SELECT origin_id FROM regions UNION ALL SELECT origin_id FROM sites);
DELETE FROM resident_rows WHERE origin_id NOT IN (SELECT id FROM origins);
WITH RECURSIVE used (id) AS (
    SELECT frame_id FROM sample_rows UNION SELECT frame_id FROM sites
    UNION SELECT caller_id FROM used JOIN frames USING (id))
DELETE FROM frames WHERE id NOT IN (SELECT id FROM used WHERE id NOTNULL);
DELETE FROM instructions
WHERE id NOT IN (SELECT instruction_id FROM sample_rows WHERE instruction_id NOTNULL
                 UNION ALL SELECT instruction_id FROM frames);
DELETE FROM steps WHERE instruction_id NOT IN (SELECT id FROM instructions);
DELETE FROM jit_names WHERE instruction_id NOT IN (SELECT id FROM instructions);
COMMIT;
