-- name: merge_tables
SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid;

-- name: merge_columns
-- Each column's name, whether it is the table's own id, and the table that it refers to.
SELECT c.name,
       k."table" IS NULL AND c.pk AND c.type = 'INTEGER'
           AND (SELECT max(pk) FROM pragma_table_info(?1)) = 1 AS is_id,
       k."table" AS refers_to
FROM pragma_table_info(?1) c LEFT JOIN pragma_foreign_key_list(?1) k ON k."from" = c.name
ORDER BY c.cid;

-- name: combine_objects
-- The parameters are the columns of another capture's row for the object whose id is :id.
UPDATE object_rows SET
    size = max(coalesce(size, :size), coalesce(:size, size)),
    blocks = coalesce(blocks + :blocks, blocks, :blocks),
    bytes = coalesce(bytes + :bytes, bytes, :bytes),
    frame_id = coalesce(frame_id, :frame_id),
    type_source = iif(type_id IS NULL, :type_source, type_source),
    type_confidence = iif(type_id IS NULL, :type_confidence, type_confidence),
    element_size = iif(type_id IS NULL AND :type_id IS NOT NULL, :element_size, element_size),
    type_id = coalesce(type_id, :type_id)
WHERE id = :id;

-- name: mark_merged_analysed
UPDATE recordings SET analysed = 1;

-- name: merged_doubts
SELECT (SELECT sum(n - 1) FROM (
            SELECT count(*) AS n FROM recordings WHERE start_ns IS NOT NULL
            GROUP BY host, command, start_ns, duration_ns, samples)) AS repeats,
       sum(NOT complete) AS incomplete, count(DISTINCT source) AS source_count,
       group_concat(DISTINCT source) AS sources
FROM recordings;
