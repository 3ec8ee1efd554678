-- name: create_program_facts
-- The heap tracker's own buffer is touched more or less by how fast it is drained.
CREATE TEMP VIEW IF NOT EXISTS program_facts AS
SELECT *, cost * (part IS 'spin') AS spin_cost FROM chosen_sums WHERE is_hidden IS NOT TRUE;

-- name: total
SELECT sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
       total(spin_cost) AS spin_cost
FROM program_facts;

-- name: objects
-- Every object in source order, with its cost and then one key for each pass of pairing.c, from
-- the strictest on. A NULL key sits a pass out. Only `identity` holds a line or an address.
WITH costs AS (
    SELECT object_id, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(spin_cost) AS spin_cost
    FROM program_facts GROUP BY 1),
builds AS (SELECT path, min(build_id) AS build FROM modules GROUP BY 1),
described AS (
    SELECT o.*, y.name AS type, samples, cost, variance, spin_cost, build, l.label,
           l.stem AS label_stem,
           o.kind IN ('heap', 'anon') AND count(*) OVER (PARTITION BY o.name, o.module, o.file) > 1
               AS has_namesakes,
           coalesce(basename(o.module), '') AS module_name,
           coalesce(basename(o.file), '') AS file_name,
           o.kind != 'file' AND o.name GLOB '[[]*' AS nameless,
           o.kind = 'heap' AND o.function IS NULL AND o.module IS NOT NULL AS stripped
    FROM object_rows o
    JOIN object_labels l ON l.id = o.id
    LEFT JOIN costs ON object_id = o.id
    LEFT JOIN builds ON path = o.module
    LEFT JOIN types y ON y.id = o.type_id),
stems AS (
    SELECT *, NOT nameless AND NOT stripped AS ordered,
           kind = 'heap' AND NOT nameless AND (variable NOTNULL OR has_namesakes) AS is_told,
           nameless AND kind IN ('heap', 'anon') AS is_arena,
           coalesce(variable, '') || '|' || coalesce(type, '') AS part,
           kind || '|' || CASE
               WHEN stripped THEN '?'
               WHEN kind = 'heap' THEN coalesce(function, name)
               WHEN kind = 'stack' AND nameless THEN '[stack]'
               WHEN kind = 'file' THEN basename(name)
               WHEN instr(name, module_name || ' (') = 1 THEN substr(name, length(module_name) + 1)
               ELSE coalesce(function, '') || '|' || name END AS stem
    FROM described)
SELECT samples, cost, variance, spin_cost, id, kind, name, type, variable, label,
       iif(nameless, NULL, build) AS build, has_namesakes OR is_arena AS is_part, is_arena,
       -- what several of them are called together
       CASE WHEN stripped THEN module_name || ' (sites without symbols)'
            WHEN kind = 'stack' AND nameless THEN '[stack]'
            WHEN kind = 'heap' AND function IS NOT NULL THEN function || ' (several sites)'
            ELSE name END AS pool_name,
       coalesce(name || ' ' || type, iif(variable ISNULL, label_stem, name)) AS part_label,
       iif(nameless, NULL, identity) AS by_identity,
       -- A distinction with a line in it is left to the order, since the line may have moved.
       iif(is_told AND NOT instr(distinction, ':'), stem || '|' || part || '|' || distinction, NULL)
           AS by_distinction,
       iif(is_told, stem || '|' || file_name || '|' || part, NULL) AS by_variable_and_type,
       iif(is_told, stem || '|' || variable, NULL) AS by_variable,
       iif(is_told, variable || '|' || type, NULL) AS by_moved_variable,
       iif(ordered, stem || '|' || module_name || '|' || file_name, NULL) AS by_module_and_file,
       iif(ordered, stem || '|' || file_name, NULL) AS by_file,
       iif(ordered, stem || '|' || module_name, NULL) AS by_module,
       iif(ordered, stem, NULL) AS by_stem,
       iif(nameless, NULL, stem || '|' || coalesce(bytes, size)) AS by_size,
       iif(nameless, NULL, stem || '|' || type) AS by_type,
       iif(is_arena, stem || '|' || part, NULL) AS pool_by_part,
       -- Which variable leads to the same memory can vary from run to run.
       CASE WHEN is_arena THEN name || '|' || type
            WHEN is_told THEN build || '|' || name || '|' || coalesce(type, '') END
           AS pool_by_place,
       stem || '|' || iif(is_arena, coalesce(type, variable, ''), module_name) AS pool_by_module,
       iif(is_arena, NULL, stem) AS pool_by_stem
FROM stems ORDER BY file_name, line, length(name), name, length(distinction), distinction, id;

-- name: types
SELECT sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
       total(spin_cost) AS spin_cost, y.name, y.name AS type, NULL AS field
FROM program_facts JOIN types y ON y.id = type_id GROUP BY y.name;

-- name: fields
SELECT sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
       total(spin_cost) AS spin_cost,
       y.name || '.' || f.name AS name, y.name AS type, f.name AS field
FROM program_facts JOIN field_rows f ON f.id = field_id JOIN types y ON y.id = f.type_id
GROUP BY y.name, f.name;
