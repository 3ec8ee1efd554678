-- name: any_spin
SELECT count(*) FROM chosen_accesses WHERE part = 'spin';

-- name: waits
-- A row for each variable that is waited on, and for each line that waits on an unknown one. All
-- waits in an OpenMP runtime are one row: its variables mean nothing to the program's author.
WITH spins AS (
    SELECT object_id, field_id, samples, cost, min_offset, max_offset, line_id,
           coalesce(basename(n.module) GLOB 'lib[gi]omp*' OR basename(n.module) GLOB 'libomp*', 0)
               AS is_openmp
    FROM chosen_sums f JOIN code_lines USING (instruction_id)
    JOIN line_names n USING (instruction_id)
    WHERE f.part = 'spin'),
waits AS (
    SELECT is_openmp, total(cost) AS cost, heaviest(line_id, cost, samples) AS line_id,
           heaviest(object_id, cost, samples) AS object_id, min(field_id) AS field_id,
           iif(min(min_offset) = max(max_offset), min(min_offset), NULL) AS byte
    FROM spins
    GROUP BY is_openmp, iif(is_openmp, NULL, object_id), iif(is_openmp, NULL, field_id),
             iif(is_openmp OR object_id NOTNULL, NULL, line_id))
SELECT share(cost) AS share, is_openmp, object_id, l.name AS object, l.label, f.name AS field,
       CASE WHEN f.size >= o.size THEN ''
            WHEN f.name NOTNULL THEN f.name || ' in '
            WHEN byte > 0 OR (byte = 0 AND o.size > 8) THEN 'byte ' || byte || ' of '
            ELSE '' END || l.label AS variable,
       n.label || coalesce(' (' || n.place || ')', '') AS code,
       basename(n.module) AS library
FROM waits JOIN line_names n ON n.instruction_id = line_id
LEFT JOIN object_rows o ON o.id = object_id
LEFT JOIN object_labels l ON l.id = object_id
LEFT JOIN field_rows f ON f.id = field_id
WHERE (SELECT share(total(cost)) FROM waits) >= ?1
  AND (share(cost) >= ?1 / 2 OR cost = (SELECT max(cost) FROM waits))
ORDER BY cost DESC;
