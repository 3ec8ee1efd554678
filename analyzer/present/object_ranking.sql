-- name: create_list
-- A site without a variable is headed by its line of source, in quotes so that it is not taken for
-- a name, and by what its label adds to the site. If there is neither, the site itself leads.
CREATE TEMP VIEW IF NOT EXISTS listed_objects AS
SELECT *, coalesce(about_site, label) AS headline,
       CASE WHEN about_site NOTNULL OR (variable != name AND kind IN ('heap', 'anon', 'file'))
            THEN name END AS allocated_in
FROM (SELECT o.id, o.kind, o.name, o.variable, module, function, file, line, size, blocks, bytes,
             type_id, type_source, type_confidence, has_member_types, source_text, stacks,
             distinction, nullif(processes, 1) AS processes, label,
             CASE WHEN o.variable NOTNULL THEN NULL
                  WHEN source_text NOTNULL
                  THEN '"' || trim(replace(source_text, char(9), ' ')) || '"'
                       || substr(label, length(o.name) + 1)
                  WHEN o.kind = 'heap' AND function NOTNULL AND label != o.name
                       AND (stem != o.name OR distinction NOTNULL)
                  THEN substr(label, length(o.name) + 2) END AS about_site
      FROM object_rows o CROSS JOIN object_labels USING (id));

-- name: rank
-- ?1 says that the capture has several recordings, and ?2 that the threads are to be counted.
-- A stack or an arena holds many types: it is shown with one only if that is a good part of it.
-- The hottest field is not shown where it would put its type in the place of a more common one.
WITH sums AS (
    SELECT object_id, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost,
           sum(samples * (op IN ('load', 'update'))) AS loads,
           sum(samples * (op IN ('store', 'update'))) AS stores,
           total(samples * remote) / sum(samples * (remote NOTNULL)) AS remote_share,
           min(recording_id) AS first_recording, max(recording_id) AS last_recording,
           heaviest(field_id, cost, samples) AS field_id,
           heaviest_part(field_id, cost, samples) AS field_share,
           CASE WHEN heaviest_part(type_id, cost, samples) >= 0.5
                THEN heaviest(type_id, cost, samples) END AS type_id
    FROM chosen_sums WHERE object_id NOTNULL GROUP BY object_id),
crews AS (
    SELECT object_id, count(DISTINCT task_id) AS threads FROM chosen_sums WHERE ?2 GROUP BY 1),
offsets AS (
    SELECT *, row_number() OVER (PARTITION BY object_id
                                 ORDER BY cost DESC, samples DESC, stride, offset) AS rank
    FROM hot_offsets),
weighed AS (
    SELECT s.*, c.threads, h.offset, h.stride,
           iif(s.cost > 0, h.cost / s.cost, h.samples / s.samples) AS offset_share
    FROM sums s LEFT JOIN crews c USING (object_id)
    LEFT JOIN offsets h ON h.object_id = s.object_id AND h.rank = 1),
shown AS (SELECT *, coalesce(field_share, 0) < 0.1 AND offset_share >= 0.1 AS by_offset FROM weighed)
SELECT share(cost) AS share, share_error(cost, variance) AS share_error,
       store_share(store_cost) AS store_share, samples, loads, stores, threads, remote_share,
       o.id AS object_id, o.kind AS object_kind, o.name AS object, o.size, o.blocks, o.bytes,
       o.variable, o.label AS object_label, o.headline, o.allocated_in, o.source_text,
       o.distinction, o.processes, o.stacks, o.module, o.function, o.file, o.line,
       CASE WHEN first_recording = last_recording THEN first_recording END AS capture_id,
       CASE WHEN first_recording = last_recording AND ?1
            THEN (SELECT id || coalesce(' ' || host, '') FROM recordings WHERE id = first_recording)
       END AS recording,
       y.name AS type, d.name AS field, CASE WHEN d.id THEN field_share END AS field_share,
       CASE WHEN y.id = o.type_id THEN o.type_source WHEN y.id THEN 'instructions' END
           AS type_source,
       CASE WHEN y.id = o.type_id THEN o.type_confidence END AS type_confidence,
       CASE WHEN by_offset THEN s.offset END AS hot_offset,
       CASE WHEN by_offset THEN s.stride END AS hot_offset_stride,
       CASE WHEN by_offset THEN offset_text(s.offset) || coalesce(' mod ' || s.stride, '')
            ELSE d.name END AS hottest,
       CASE WHEN by_offset THEN offset_share WHEN d.id THEN field_share END AS hottest_share
FROM shown s
CROSS JOIN listed_objects o ON o.id = s.object_id
LEFT JOIN field_rows d ON d.id = s.field_id
    AND CASE WHEN s.type_id ISNULL THEN d.type_id = o.type_id OR field_share >= 0.1
             ELSE d.type_id = s.type_id OR (d.type_id = o.type_id AND field_share >= 0.1) END
    AND (o.has_member_types ISNULL OR d.type_id = o.type_id)
LEFT JOIN types y ON y.id = iif(o.has_member_types, o.type_id,
                                coalesce(d.type_id, s.type_id, o.type_id))
ORDER BY cost DESC, store_cost DESC, samples DESC, o.id;

-- name: module_without_lines
-- The module with most samples in objects, if its code has no source lines. With fewer than 200
-- samples, that may be only because its debug information was not worth reading.
SELECT basename(m.path) AS module
FROM (SELECT instruction_id, sum(samples) AS samples FROM chosen_sums
      WHERE object_id NOTNULL GROUP BY 1) f
CROSS JOIN instructions i ON i.id = f.instruction_id
CROSS JOIN modules m ON m.id = i.module_id
LEFT JOIN instruction_names n ON n.instruction_id = i.id
WHERE m.path NOT LIKE '[%' AND n.line ISNULL
  AND m.id NOT IN (SELECT module_id FROM name_notes WHERE module_id NOTNULL)
GROUP BY m.path HAVING sum(samples) >= max(?1, 200) ORDER BY sum(samples) DESC LIMIT 1;
