-- name: create_patterned
-- Facts without a type whose offsets follow one pattern, kept as offset << 20 | stride. It takes
-- some samples to tell a stride from chance, and a small one means that every byte is used.
CREATE TEMP VIEW IF NOT EXISTS patterned_facts AS
SELECT *, CASE WHEN type_id NOTNULL OR min_offset NOT BETWEEN 0 AND 1 << 40 THEN NULL
               WHEN (SELECT index_lost FROM instructions WHERE id = instruction_id) THEN NULL
               WHEN min_offset = max_offset THEN min_offset << 20
               WHEN samples >= 8 AND stride BETWEEN 16 AND 0xfffff
                    AND max_offset - min_offset >= 3 * stride
                   THEN (min_offset % stride) << 20 | stride
          END AS pattern
FROM chosen_facts;

-- name: rank
-- A stack or an arena holds many types: it is shown with one only if that is a good part of it.
WITH sums AS (
    SELECT object_id, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost,
           sum(samples * (op IN ('load', 'update'))) AS loads,
           sum(samples * (op IN ('store', 'update'))) AS stores,
           total(samples * remote) / sum(samples * (remote NOTNULL)) AS remote_share,
           count(DISTINCT h.task_id) AS threads,
           min(recording_id) AS first_recording, max(recording_id) AS last_recording,
           heaviest(field_id, cost, samples) AS field_id,
           heaviest_part(field_id, cost, samples) AS field_share,
           CASE WHEN heaviest_part(type_id, cost, samples) >= 0.5
                THEN heaviest(type_id, cost, samples) END AS type_id,
           heaviest(pattern, cost, samples) AS pattern,
           heaviest_part(pattern, cost, samples) AS pattern_share
    FROM patterned_facts f CROSS JOIN phases h ON h.id = f.phase_id
    WHERE object_id NOTNULL GROUP BY object_id),
shown AS (
    SELECT *, coalesce(field_share, 0) < 0.1 AND pattern_share >= 0.1
              AND pattern_share * samples >= 3 AS by_offset
    FROM sums)
SELECT share(cost) AS share, share_error(cost, variance) AS share_error,
       store_share(store_cost) AS store_share, samples, loads, stores, threads, remote_share,
       o.id AS object_id, o.kind AS object_kind, o.name AS object, o.size, o.blocks, o.bytes,
       o.module, o.function, o.file, o.line,
       CASE WHEN first_recording = last_recording THEN first_recording END AS capture_id,
       CASE WHEN first_recording = last_recording AND ?1
            THEN (SELECT id || coalesce(' ' || host, '') FROM recordings WHERE id = first_recording)
       END AS recording,
       y.name AS type, d.name AS field, CASE WHEN d.id THEN field_share END AS field_share,
       CASE WHEN y.id = o.type_id THEN o.type_source WHEN y.id THEN 'instructions' END
           AS type_source,
       CASE WHEN y.id = o.type_id THEN o.type_confidence END AS type_confidence,
       CASE WHEN by_offset THEN pattern >> 20 END AS hot_offset,
       CASE WHEN by_offset THEN nullif(pattern & 0xfffff, 0) END AS hot_offset_stride,
       CASE WHEN by_offset
            THEN printf(iif(pattern >> 20 < 1024, '+%d', '+0x%x'), pattern >> 20)
                 || coalesce(' mod ' || nullif(pattern & 0xfffff, 0), '')
            ELSE d.name END AS hottest,
       CASE WHEN by_offset THEN pattern_share WHEN d.id THEN field_share END AS hottest_share
FROM shown s
CROSS JOIN object_rows o ON o.id = s.object_id
LEFT JOIN field_rows d ON d.id = s.field_id
    AND (field_share >= 0.1 OR d.type_id IN (o.type_id, s.type_id))
LEFT JOIN types y ON y.id = coalesce(d.type_id, s.type_id, o.type_id)
ORDER BY cost DESC, store_cost DESC, samples DESC, o.id;

-- name: offsets
SELECT share(cost) AS share, share_error(cost, variance) AS share_error,
       store_share(store_cost) AS store_share, samples, o.id AS object_id, o.name AS object,
       pattern >> 20 AS offset, nullif(pattern & 0xfffff, 0) AS stride, i.width, n.function
FROM (SELECT object_id, pattern, sum(samples) AS samples, total(cost) AS cost,
             total(variance) AS variance, total(store_cost) AS store_cost,
             heaviest(instruction_id, cost, samples) AS instruction_id
      FROM patterned_facts WHERE pattern NOTNULL GROUP BY 1, 2) f
CROSS JOIN object_rows o ON o.id = f.object_id
LEFT JOIN instructions i ON i.id = f.instruction_id
LEFT JOIN instruction_names n ON n.instruction_id = f.instruction_id
WHERE samples >= 3
ORDER BY cost DESC, store_cost DESC, samples DESC, o.id, pattern;

-- name: module_without_lines
-- The module with most samples in objects, if its code has no source lines.
SELECT basename(m.path) AS module
FROM (SELECT instruction_id, sum(samples) AS samples FROM chosen_facts
      WHERE object_id NOTNULL GROUP BY 1) f
CROSS JOIN instructions i ON i.id = f.instruction_id
CROSS JOIN modules m ON m.id = i.module_id
LEFT JOIN instruction_names n ON n.instruction_id = i.id
WHERE m.path NOT LIKE '[%' AND n.line ISNULL
  AND m.id NOT IN (SELECT module_id FROM name_notes WHERE module_id NOTNULL)
GROUP BY m.path HAVING sum(samples) >= ?1 ORDER BY sum(samples) DESC LIMIT 1;
