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
       source IN ('timer', 'watch') AS needs_recovery,
       NULL AS delivered, NULL AS cpu_ns, NULL AS running_share
FROM main.events;

-- Format 1 kept IBS's HITM on the local L3, which shows nothing. `data_src` still has the flag.
CREATE TEMP VIEW accesses AS
SELECT a.id, event_id, op, level, iif(e.source = 'ibs' AND level = 'L3', NULL, hitm) AS hitm,
       tlb_miss, locked, data_src, addr_quality, cpu_node, mem_node, node_gap,
       CASE WHEN op NOTNULL AND e.source = 'timer' THEN 'data' END AS part, NULL AS page_size,
       NULL AS refault
FROM main.accesses a LEFT JOIN main.events e ON e.id = a.event_id;

-- Format 1 knows the timer's accesses and the whole CPU time, but not what the rest was.
CREATE TEMP VIEW time_parts AS
WITH sums AS (
    SELECT e.recording_id, sum(r.samples) AS samples, sum(r.period) AS cpu_ns,
           sum(r.samples * (a.op NOTNULL)) AS data_samples,
           sum(r.period * (a.op NOTNULL)) AS data_ns
    FROM main.events e
    CROSS JOIN main.rollups r
    CROSS JOIN main.accesses a ON a.id = r.access_id AND a.event_id = e.id
    WHERE e.source = 'timer' GROUP BY 1)
SELECT recording_id, 'data' AS part, data_samples AS samples, data_ns AS cpu_ns FROM sums
UNION ALL
SELECT recording_id, 'unknown', s.samples - data_samples,
       max(coalesce(c.cpu_ns, 0), s.cpu_ns) - data_ns
FROM sums s JOIN main.recordings c ON c.id = recording_id;

CREATE TEMP VIEW recordings AS
SELECT *, NULL AS tlb_entries, NULL AS huge_pages, NULL AS page_faults, NULL AS repeated_faults,
       NULL AS numa_balancing, NULL AS machine_moved_pages
FROM main.recordings;

CREATE TEMP VIEW cache_rows AS
SELECT NULL AS recording_id, NULL AS level, NULL AS bytes, NULL AS ways, NULL AS sets, NULL AS cpus
WHERE 0;

CREATE TEMP VIEW node_rows AS
SELECT *, NULL AS least_free_bytes, NULL AS reserved_bytes, NULL AS was_full FROM main.nodes;

CREATE TEMP VIEW task_settings AS
SELECT NULL AS task_id, NULL AS cpus, NULL AS memory_nodes, NULL AS memory_policy,
       NULL AS moved_pages, NULL AS moved_before WHERE 0;

CREATE TEMP VIEW module_contents AS
SELECT NULL AS module_id, NULL AS size, NULL AS checksum, NULL AS image WHERE 0;

CREATE TEMP VIEW wrappers AS SELECT NULL AS recording_id, NULL AS function WHERE 0;

CREATE TEMP VIEW touch_links AS SELECT NULL AS sample_id, NULL AS touch_id WHERE 0;

CREATE TEMP VIEW resident_rows AS
SELECT NULL AS origin_id, NULL AS part, NULL AS lo, NULL AS hi, NULL AS node, NULL AS policy,
       NULL AS bytes, NULL AS huge_bytes, NULL AS is_estimate, NULL AS time_ns,
       NULL AS shifted_bytes WHERE 0;

CREATE TEMP VIEW placement_rows AS
SELECT NULL AS object_id, NULL AS recording_id, NULL AS node, NULL AS policy, NULL AS bytes,
       NULL AS huge_bytes, NULL AS is_estimate, NULL AS time_ns, NULL AS shifted_bytes WHERE 0;

-- Only a type's name can tell whose it is, and its language. Rust's and Go's have no keyword.
CREATE TEMP VIEW types AS
SELECT id, identity, name, size, alignment,
       CASE WHEN bare GLOB '*::*' THEN iif(bare = name, 'rust', 'c++')
            WHEN name GLOB 'class *' THEN 'c++'
            WHEN name GLOB 'main.*' THEN 'go' END AS language,
       id IN (SELECT type_id FROM main.fields)
           AND NOT (bare GLOB 'std::*' OR bare GLOB 'core::*' OR bare GLOB 'alloc::*'
                    OR bare GLOB 'hashbrown::*' OR bare GLOB '__*' OR bare GLOB '_IO_*'
                    OR bare GLOB 'malloc_*' OR bare GLOB 'pthread*' OR bare GLOB '[(&]*'
                    OR bare GLOB 'runtime.*' OR bare GLOB 'sync[./]*') AS is_own,
       NULL AS is_partial
FROM (SELECT *, iif(name GLOB 'struct *' OR name GLOB 'class *' OR name GLOB 'union *',
                    substr(name, instr(name, ' ') + 1), name) AS bare FROM main.types);

CREATE TEMP VIEW field_rows AS SELECT *, NULL AS in_union FROM main.fields;

CREATE TEMP VIEW inner_parts AS
SELECT NULL AS identity, NULL AS type_id, NULL AS member, NULL AS offset, NULL AS size,
       NULL AS element_size, NULL AS bounds, NULL AS inner_type_id WHERE 0;

CREATE TEMP VIEW declarations AS
SELECT NULL AS identity, NULL AS type_id, NULL AS head, NULL AS name_at, NULL AS tail,
       NULL AS keeps_order, NULL AS has_branches WHERE 0;

CREATE TEMP VIEW declared_members AS
SELECT NULL AS identity, NULL AS type_id, NULL AS position, NULL AS offset, NULL AS size,
       NULL AS is_bit_field, NULL AS access, NULL AS comment, NULL AS text WHERE 0;

CREATE TEMP VIEW union_members AS
SELECT NULL AS instruction_id, NULL AS union_id, NULL AS field_id WHERE 0;

-- A variable's identity ends in its address. That of a section, or of a whole stack, does not.
CREATE TEMP VIEW object_rows AS
SELECT id, identity, kind, name,
       CASE WHEN kind IN ('global', 'tls', 'stack') AND module IS NOT NULL
                 AND rtrim(identity, '0123456789abcdef') GLOB '*:' THEN name END AS variable,
       module, function, file, line, size, blocks, bytes, frame_id, type_id, type_source,
       type_confidence, element_size, NULL AS has_member_types, NULL AS source_text,
       NULL AS stacks, NULL AS processes, NULL AS distinction, NULL AS bounds
FROM main.objects;

CREATE TEMP VIEW spans AS
SELECT origin_id, lo, hi, base, object_id, type_id, element_size, typed_bytes, NULL AS type_start
FROM main.spans;

-- Format 1 stored no names of samples, but the rules that give them. The address decides type and
-- field where the span's type is sure, or the instruction says nothing; else the instruction does.
CREATE TEMP VIEW named_rows AS
SELECT s.*, r.origin_id, coalesce(r.base, 0) + s.offset AS addr,
       coalesce(l.object_id, p.object_id) AS object_id,
       iif(l.object_id ISNULL, s.offset - p.base, l.object_offset) AS object_offset,
       coalesce(l.stack_type_id, y.id, n.type_id) AS type_id,
       CASE WHEN l.stack_type_id NOTNULL THEN NULL WHEN y.id ISNULL THEN n.field_id ELSE (
           SELECT field_id
           FROM (SELECT *, coalesce((s.offset - p.base) % p.element_size, s.offset - p.base) AS x
                 FROM main.field_ranges)
           WHERE type_id = y.id AND lo <= x AND hi > x AND (x - lo) % stride < width
           ORDER BY lo DESC LIMIT 1)
       END AS field_id
FROM main.sample_rows s
LEFT JOIN main.regions r ON r.id = s.region_id
LEFT JOIN main.origins g ON g.id = r.origin_id
LEFT JOIN main.instruction_names l ON l.instruction_id = s.instruction_id AND g.kind = 'stack'
LEFT JOIN main.spans p ON p.origin_id = r.origin_id AND s.offset < p.hi AND p.lo = (
    SELECT max(lo) FROM main.spans WHERE origin_id = r.origin_id AND lo <= s.offset)
LEFT JOIN main.instruction_names n ON n.instruction_id = s.instruction_id
LEFT JOIN main.types y ON y.id = p.type_id AND (p.type_is_sure OR n.type_id ISNULL)
    AND (p.typed_bytes ISNULL OR s.offset - p.base < p.typed_bytes);

CREATE TEMP VIEW use_names AS
SELECT NULL AS instruction_id, NULL AS origin_id, NULL AS object_id, NULL AS type_id,
       NULL AS field_id, NULL AS base, NULL AS object_offset WHERE 0;

CREATE TEMP VIEW row_names AS
SELECT id AS sample_id, object_id, type_id, field_id, object_offset FROM named_rows
WHERE coalesce(object_id, type_id) NOTNULL;

CREATE TEMP VIEW use_rollups AS
SELECT access_id, instruction_id, origin_id, samples, min_offset, max_offset, stride
FROM main.rollups;

CREATE TEMP VIEW slice_rollups AS
SELECT *, NULL AS first_row, NULL AS last_row FROM main.slice_rollups;

CREATE TEMP VIEW instruction_parts AS
SELECT NULL AS origin_id, NULL AS instruction_id, NULL AS object_id WHERE 0;

CREATE TEMP VIEW size_parts AS SELECT NULL AS origin_id, NULL AS size, NULL AS object_id WHERE 0;

-- The libraries are known here only by their usual paths. `analyze` knows them better. The rows
-- are stored, as SQLite would work all of them out for each query that joins them.
CREATE TEMP TABLE format_1_names (
    instruction_id INTEGER PRIMARY KEY, function TEXT, file TEXT, line INTEGER, type_id INTEGER,
    field_id INTEGER, own_function TEXT, own_file TEXT, own_line INTEGER, in_library INTEGER,
    language TEXT);
CREATE TEMP VIEW instruction_names AS SELECT * FROM format_1_names;
INSERT INTO format_1_names
SELECT n.instruction_id, n.function, n.file, n.line, n.type_id, n.field_id,
       iif(k.depth, c.function, iif(k.depth = 0, n.function, NULL)) AS own_function,
       iif(k.depth, c.file, iif(k.depth = 0, n.file, NULL)) AS own_file,
       iif(k.depth, c.line, iif(k.depth = 0, n.line, NULL)) AS own_line,
       k.depth ISNULL AS in_library,
       CASE WHEN n.file GLOB '*.c' THEN 'c'
            WHEN n.file GLOB '*.rs' THEN 'rust'
            WHEN n.file GLOB '*.go' THEN 'go'
            WHEN n.file GLOB '*.[fF]' OR n.file GLOB '*.[fF][0-9][0-9]' THEN 'fortran'
            WHEN n.file GLOB '*.cc' OR n.file GLOB '*.[ch]pp' OR n.file GLOB '*.[ch]xx'
                 OR n.file GLOB '*/include/c++/*' THEN 'c++' END AS language
FROM main.instruction_names n
LEFT JOIN (
    SELECT i.id, (
        SELECT min(depth)
        FROM (SELECT 0 AS depth, file FROM main.instruction_names WHERE instruction_id = i.id
              UNION ALL
              SELECT depth, file FROM main.inlined_callers WHERE instruction_id = i.id)
        WHERE (file GLOB '*/include/c++/*' OR file GLOB '/usr/*include/*' OR file GLOB '/rustc/*'
               OR (SELECT path GLOB '*/lib[cm].so*' OR path GLOB '*/libstdc++.*'
                   FROM main.modules WHERE id = i.module_id)) IS NOT 1) AS depth
    FROM main.instructions i) k ON k.id = n.instruction_id
LEFT JOIN main.inlined_callers c ON c.instruction_id = n.instruction_id AND c.depth = k.depth;

-- Its loops have not been read, which `analyze` does.
CREATE TEMP VIEW loops AS
SELECT NULL AS id, NULL AS is_loop, NULL AS function, NULL AS file, NULL AS line,
       NULL AS instructions, NULL AS is_leaf, NULL AS searches, NULL AS prefetches WHERE 0;

CREATE TEMP VIEW loop_steps AS SELECT NULL AS instruction_id, NULL AS loop_id WHERE 0;

CREATE TEMP VIEW walks AS
SELECT NULL AS id, NULL AS loop_id, NULL AS object_id, NULL AS type_id, NULL AS pattern,
       NULL AS direction, NULL AS stride, NULL AS used_bytes, NULL AS strides_in_lap,
       NULL AS spacing, NULL AS laps, NULL AS lap_bytes, NULL AS laps_to_reuse,
       NULL AS reuser_id, NULL AS is_crosswise, NULL AS follows_pointers, NULL AS is_repeated,
       NULL AS is_ordered, NULL AS is_scattered, NULL AS working_set, NULL AS working_set_low,
       NULL AS working_set_high, NULL AS line_set, NULL AS object_line_set, NULL AS width,
       NULL AS misalignment WHERE 0;

CREATE TEMP VIEW walk_steps AS
SELECT NULL AS instruction_id, NULL AS object_id, NULL AS walk_id, NULL AS straddling WHERE 0;

CREATE TEMP VIEW walk_fields AS SELECT NULL AS walk_id, NULL AS field_id WHERE 0;

CREATE TEMP VIEW spaces AS SELECT *, NULL AS program_id FROM main.spaces;

CREATE TEMP VIEW tasks AS SELECT *, NULL AS is_left_out FROM main.tasks;

CREATE TEMP VIEW titles AS
SELECT NULL AS space_id, NULL AS title, NULL AS cgroup, NULL AS inner_pid WHERE 0;

CREATE TEMP VIEW steps AS SELECT NULL AS instruction_id, NULL AS register, NULL AS value WHERE 0;

CREATE TEMP VIEW jit_names AS SELECT NULL AS instruction_id, NULL AS function WHERE 0;

-- name: retire_format_1
DROP VIEW temp.named_rows;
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
