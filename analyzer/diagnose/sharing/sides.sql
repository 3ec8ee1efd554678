-- name: names
-- Of sample ?1, whose instruction is ?3. ?2 is the size of a cache line.
SELECT s.object_id, o.name AS object, o.variable, l.label AS object_label, o.kind, y.name AS type,
       f.name AS field, n.lead_function AS function, n.lead_file AS file,
       n.lead_line AS source_line, n.own_function NOTNULL AS is_own_code,
       coalesce(s.object_offset, s.addr & (?2 - 1)) AS offset,
       CASE WHEN o.kind = 'heap' THEN iif(s.span_type_id, s.element_size, NULL)
            ELSE o.element_size END AS element_bytes, s.type_start,
       CASE WHEN o.kind = 'heap' THEN r.size ELSE o.size END AS block_bytes,
       n.module, n.ip, n.offset AS code_offset, s.type_id, o.bounds,
       -- C++'s operator new calls malloc.
       coalesce((SELECT 'new' FROM frames JOIN instruction_names USING (instruction_id)
                 WHERE id = t.frame_id AND function GLOB 'operator new*'), t.allocator)
           AS allocator,
       w.id AS held_id, w.name AS held_type,
       coalesce((SELECT language FROM instruction_names WHERE instruction_id = s.instruction_id),
                y.language) AS language,
       -- An instruction alone tells the field, but not which of an array's elements.
       s.type_id = s.span_type_id AS is_placed,
       iif(s.type_id = s.span_type_id, coalesce(s.typed_offset % s.element_size, s.typed_offset),
           f.offset) AS type_offset
FROM (SELECT s.*, p.element_size, coalesce(p.type_start, 0) AS type_start,
             CASE WHEN p.typed_bytes ISNULL OR s.offset - p.base < p.typed_bytes THEN p.type_id END
                 AS span_type_id,
             s.offset - p.base - coalesce(p.type_start, 0) AS typed_offset
      FROM named_rows s
      LEFT JOIN spans p ON p.origin_id = s.origin_id AND s.offset < p.hi AND p.lo = (
          SELECT max(lo) FROM spans WHERE origin_id = s.origin_id AND lo <= s.offset)) s
LEFT JOIN regions r ON r.id = s.region_id
LEFT JOIN sites t ON t.origin_id = s.origin_id
LEFT JOIN object_rows o ON o.id = s.object_id
LEFT JOIN object_labels l ON l.id = s.object_id
LEFT JOIN types y ON y.id = s.type_id
LEFT JOIN field_rows f ON f.id = s.field_id
LEFT JOIN types w ON w.id = (SELECT min(inner_type_id) FROM inner_parts
                             WHERE type_id IN (s.type_id, s.span_type_id) AND element_size ISNULL)
-- As a parameter, the id lets SQLite work out only that row of the view.
LEFT JOIN (SELECT * FROM lead_names WHERE instruction_id = ?3) n
WHERE s.id = ?1;

-- name: levels
-- The instances that hold a sample: that of its type ?1, in which it is at offset ?2, and then
-- those of inner_parts. Each may be an element of an array. `start` counts from the variable or
-- block, in which the sample is at ?3. ?4 is is_placed, and the rest describe the outermost array.
WITH RECURSIVE down (depth, type_id, within, name, part_offset, element_size, element, bounds) AS (
    SELECT 0, ?1, ?2, NULL, 0, ?5, ?6, ?7
    UNION ALL
    SELECT depth + 1, p.inner_type_id,
           coalesce((within - p.offset) % p.element_size, within - p.offset), p.member, p.offset,
           p.element_size, (within - p.offset) / p.element_size, p.bounds
    FROM down d JOIN inner_parts p ON p.type_id = d.type_id AND within >= p.offset
    WHERE (p.size ISNULL OR within - p.offset < p.size) AND (?4 OR p.element_size ISNULL) LIMIT 16)
SELECT d.*, ?3 - within AS start, y.name AS type, y.size, y.is_own, y.language, f.name AS field,
       f.member, f.member_offset
FROM down d
LEFT JOIN types y ON y.id = d.type_id
LEFT JOIN field_rows f ON f.id = (SELECT id FROM field_rows
                                  WHERE type_id = d.type_id AND offset <= within AND in_union ISNULL
                                  ORDER BY offset DESC LIMIT 1)
ORDER BY depth;

-- name: tid
SELECT tid FROM tasks WHERE id = ?1;
