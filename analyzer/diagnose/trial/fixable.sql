-- name: describe_object
WITH held AS (
    SELECT origin_id, 0 AS is_part FROM spans WHERE object_id = ?1
    UNION SELECT origin_id, 0 FROM size_parts WHERE object_id = ?1
    UNION SELECT origin_id, 1 FROM instruction_parts WHERE object_id = ?1),
largest AS (
    SELECT allocator, frame_id FROM held JOIN sites USING (origin_id)
    WHERE frame_id NOTNULL ORDER BY bytes DESC LIMIT 1),
calls (instruction_id, next_id) AS (
    SELECT NULL, frame_id FROM largest
    UNION ALL
    SELECT f.instruction_id, CASE WHEN f.caller_id < f.id THEN f.caller_id END
    FROM calls k CROSS JOIN frames f ON f.id = k.next_id)
SELECT l.name, l.variable, l.label, l.kind, o.size, basename(o.file) || ':' || o.line AS place,
       (SELECT iif(function GLOB 'operator new*', 'new', allocator)
        FROM largest JOIN frames f ON f.id = frame_id
        LEFT JOIN instruction_names USING (instruction_id)) AS allocator,
       (SELECT min(allocator IN ('mmap', 'mremap')) FROM held JOIN sites USING (origin_id))
           AS is_mapped,
       o.bytes / o.blocks < 2 * (SELECT size FROM types WHERE id = o.type_id)
           AS holds_single_values,
       (SELECT max(is_part) FROM held) AS is_part,
       (SELECT max(g.kind = 'image') FROM held JOIN origins g ON g.id = origin_id) AS is_in_image,
       (SELECT max(g.kind = 'range') FROM held JOIN origins g ON g.id = origin_id) AS is_range,
       coalesce((SELECT language FROM calls CROSS JOIN instruction_names USING (instruction_id)
                 WHERE NOT in_library LIMIT 1),
                (SELECT language FROM facts CROSS JOIN instruction_names USING (instruction_id)
                 WHERE facts.object_id = ?1 AND NOT in_library LIMIT 1)) AS language
FROM object_rows o JOIN object_labels l USING (id)
WHERE o.id = ?1;
