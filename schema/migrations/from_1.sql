-- How today's tables are read from a capture of format 1. migration.h explains the two sections.

-- name: read_format_1
CREATE TEMP VIEW events AS
SELECT id, recording_id, name, source, first_touch, period, frequency_hz, weight_kind,
       source = 'timer' AS measures_time,
       source IN ('pebs', 'watch') AS counts_accesses,
       source = 'faults' AS counts_faults,
       source IN ('faults', 'watch') AS counts_exactly,
       source IN ('timer', 'watch', 'ibs') OR (source = 'pebs'
           AND id IN (SELECT event_id FROM main.accesses WHERE op = 'store')) AS sees_writes,
       source = 'watch' AS watches_range,
       source IN ('timer', 'watch') AS needs_recovery
FROM main.events;

CREATE TEMP VIEW node_rows AS SELECT * FROM main.nodes;

CREATE TEMP VIEW field_rows AS SELECT * FROM main.fields;

-- A variable's identity ends in its address. That of a section, or of a whole stack, does not.
CREATE TEMP VIEW object_rows AS
SELECT id, identity, kind, name,
       CASE WHEN kind IN ('global', 'tls', 'stack') AND module IS NOT NULL
                 AND rtrim(identity, '0123456789abcdef') GLOB '*:' THEN name END AS variable,
       module, function, file, line, size, blocks, bytes, frame_id, type_id, type_source,
       type_confidence, element_size
FROM main.objects;

-- name: retire_format_1
DROP VIEW IF EXISTS main.placed_rows;
DROP VIEW IF EXISTS main.named_rows;
DROP VIEW IF EXISTS main.spelled_rows;
DROP VIEW IF EXISTS main.samples;
DROP VIEW IF EXISTS main.first_touches;
DROP VIEW IF EXISTS main.captures;
DROP VIEW IF EXISTS main.threads;
DROP TABLE main.nodes;
DROP TABLE main.fields;
DROP TABLE main.objects;
