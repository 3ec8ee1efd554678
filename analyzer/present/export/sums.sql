-- name: create
CREATE TEMP TABLE exported_recordings (id INTEGER PRIMARY KEY, recording TEXT, filters TEXT);
CREATE TEMP TABLE event_metrics (event_id INTEGER PRIMARY KEY, name TEXT, unit INTEGER);

-- The key is an object's name without what differs between hosts or builds: lines, addresses,
-- folders and thread ids.
CREATE TEMP VIEW keyed_objects AS
SELECT id, kind, name, variable,
       CASE WHEN function NOTNULL THEN coalesce(variable || ' in ', '') || function
            WHEN variable NOTNULL THEN variable
            WHEN kind = 'file' THEN basename(name)
            WHEN kind = 'stack' AND name GLOB '[[]*' THEN '[stack]'
            WHEN kind = 'heap' AND (module NOTNULL OR name GLOB '0x*')
            THEN coalesce(basename(module) || ' ', '') || '(sites without symbols)'
            ELSE name END AS key
FROM object_rows;

-- name: describe_recordings
-- A recording's text must stay the same when it is copied, merged, named again or still growing.
-- An import's date may be a guess, and its samples may have no times, so its contents stand in.
INSERT INTO exported_recordings
SELECT id, printf('%s/', host) || CASE
           WHEN mode != 'import' THEN printf('%d/%d', started_at, start_ns)
           WHEN start_ns NOTNULL THEN printf('%d/%d/%d', start_ns, duration_ns, samples)
           ELSE printf('%d/%.0f/%.0f', samples, tids, periods) END,
       nullif(?1, '')
FROM recordings
LEFT JOIN (SELECT t.recording_id AS id, total(1.0 * t.tid * f.samples) AS tids,
                  total(f.period) AS periods
           FROM capture_sums f CROSS JOIN tasks t ON t.id = f.task_id GROUP BY 1) USING (id);

-- name: choose_metrics
-- ?1 is the report's metric, ?2 its source and ?3 its unit. Where a report gives an event no cost,
-- as with stores beside loads or a merged capture's other sources, its own best measure counts.
-- `accesses` is loads in one capture and stores in the next, so those go by their own names.
INSERT INTO event_metrics
SELECT event_id, iif(?3 = 0, ?1, name), iif(?3 = 0, 0, unit)
FROM (SELECT *, row_number() OVER (
          PARTITION BY event_id
          ORDER BY source = ?2 AND (name = ?1 OR (?1 = 'accesses' AND name IN ('loads', 'stores')))
                   DESC, rank, unit, rowid) AS choice
      FROM measures
      WHERE name != 'accesses'
         OR event_id NOT IN (SELECT event_id FROM measures WHERE name IN ('loads', 'stores')))
WHERE choice = 1;

-- name: sums
-- No text is empty, because Spark's CSV reader cannot tell that from NULL.
WITH named AS (
    SELECT f.event_id,
           nullif(p.path, '') AS program, p.build_id AS program_build_id,
           nullif(h.comm, '') AS comm,
           nullif(m.path, '') AS module, m.build_id AS module_build_id,
           n.function, n.own_function,
           o.kind AS object_kind, nullif(o.name, '') AS object, o.variable,
           nullif(o.key, '') AS object_key,
           y.name AS type, y.size AS type_size, d.name AS field, d.offset AS field_offset,
           f.part, f.op, f.level, f.hitm, f.tlb_miss, f.cpu_node,
           f.placed_node AS mem_node,
           sum(f.samples) AS samples, total(f.period) AS period, total(f.latency) AS latency
    FROM chosen_facts f
    LEFT JOIN phases h ON h.id = f.phase_id
    LEFT JOIN spaces s ON s.id = h.space_id
    LEFT JOIN modules p ON p.id = s.program_id
    LEFT JOIN instructions i ON i.id = f.instruction_id
    LEFT JOIN modules m ON m.id = i.module_id
    LEFT JOIN instruction_names n ON n.instruction_id = f.instruction_id
    LEFT JOIN keyed_objects o ON o.id = f.object_id
    LEFT JOIN types y ON y.id = f.type_id
    LEFT JOIN field_rows d ON d.id = f.field_id
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23),
totals AS (SELECT recording_id, sum(samples) AS samples FROM chosen_sums GROUP BY 1)
SELECT x.recording, c.id AS capture_id, nullif(c.host, '') AS host,
       nullif(c.cpu_model, '') AS cpu_model, c.started_at, c.duration_ns, c.complete, c.lost,
       x.filters, t.samples AS recording_samples,
       program, program_build_id, comm, module, module_build_id, function, own_function,
       object_kind, object, variable, object_key, type, type_size, field, field_offset,
       part, op, level, hitm, tlb_miss, cpu_node, mem_node, cpu_node != mem_node AS remote,
       e.source, e.name AS event, k.name AS metric,
       CASE k.unit WHEN 0 THEN 'samples' WHEN 1 THEN 'events' WHEN 2 THEN 'ns' ELSE 'cycles' END
           AS unit,
       s.samples, s.period,
       CASE k.unit WHEN 0 THEN 1.0 * s.samples WHEN 3 THEN s.latency ELSE s.period END AS cost
FROM named s
CROSS JOIN events e ON e.id = s.event_id
CROSS JOIN event_metrics k ON k.event_id = e.id
CROSS JOIN recordings c ON c.id = e.recording_id
CROSS JOIN exported_recordings x ON x.id = c.id
JOIN totals t ON t.recording_id = c.id;
