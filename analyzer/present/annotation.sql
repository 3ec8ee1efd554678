-- name: create
DROP TABLE IF EXISTS temp.instruction_costs;
DROP TABLE IF EXISTS temp.annotated;
DROP TABLE IF EXISTS temp.annotated_facts;
DROP TABLE IF EXISTS temp.listed_lines;
DROP TABLE IF EXISTS temp.listed_code;

CREATE TEMP TABLE instruction_costs (instruction_id INTEGER PRIMARY KEY, cost, samples);
INSERT INTO instruction_costs
SELECT instruction_id, total(cost), sum(samples) FROM chosen_sums
WHERE instruction_id NOTNULL GROUP BY 1;

-- The recordings of a merged capture share a build under its first id. Code in no module has 0,
-- and its address for an offset. A return address stands for the call before it.
CREATE TEMP VIEW IF NOT EXISTS code_places AS
SELECT i.id AS instruction_id, coalesce(m.first_id, 0) AS module_id,
       coalesce(i.offset, i.ip) - (i.role = 'return') AS offset
FROM instructions i
LEFT JOIN (SELECT id, min(id) OVER (PARTITION BY path, build_id, iif(build_id ISNULL, mtime_ns, 0))
                      AS first_id
           FROM modules) m ON m.id = i.module_id;

-- The instructions that have the function's samples. An unknown file is '', and an unknown line 0.
CREATE TEMP TABLE annotated (instruction_id INTEGER PRIMARY KEY, module_id, offset, function, file,
                             line);
CREATE TEMP TABLE annotated_facts (instruction_id, object_id, type_id, field_id, op, samples,
                                   relative_period, cost, variance, store_cost, listed_line_id,
                                   listed_code_id);
CREATE TEMP TABLE listed_lines (id INTEGER PRIMARY KEY, module_id, file, line, function, source,
                                UNIQUE (module_id, file, line));
CREATE TEMP TABLE listed_code (id INTEGER PRIMARY KEY, module_id, offset, length, address, text,
                               file, line, UNIQUE (module_id, offset));

-- name: hottest
-- Of the functions that lead; or with ?1, the nameless code that `report code` calls so.
SELECT lead_function AS function, heaviest(instruction_id, cost, samples) AS instruction_id
FROM instruction_costs CROSS JOIN line_names USING (instruction_id)
WHERE ?1 ISNULL OR (lead_function ISNULL AND label = ?1)
GROUP BY lead_function, iif(lead_function ISNULL, module, NULL)
ORDER BY total(cost) DESC, sum(samples) DESC LIMIT 1;

-- name: namesakes
-- The instances of a template, and overloads, count as one.
SELECT stem
FROM (SELECT DISTINCT function_stem(function) AS stem, instruction_id FROM function_frames
      WHERE function IN matched_functions)
LEFT JOIN instruction_costs USING (instruction_id)
GROUP BY stem ORDER BY total(cost) DESC, total(samples) DESC, stem;

-- name: keep_stem
DELETE FROM matched_functions WHERE function_stem(name) != ?1;

-- name: annotate_function
-- Of several frames, as recursion leaves them, min() picks the innermost.
INSERT INTO annotated
SELECT instruction_id, module_id, offset, function, coalesce(file, ''), coalesce(line, 0)
FROM (SELECT instruction_id, function, file, line, min(depth) FROM function_frames
      WHERE function IN matched_functions GROUP BY instruction_id)
CROSS JOIN code_places USING (instruction_id)
WHERE instruction_id IN (SELECT instruction_id FROM instruction_costs
                         UNION SELECT instruction_id FROM own_callers);

-- name: annotate_instruction
INSERT INTO annotated
SELECT instruction_id, module_id, offset, NULL, '', 0 FROM code_places WHERE instruction_id = ?1;

-- name: annotate_listed
-- The other nameless instructions of what was listed.
INSERT OR IGNORE INTO annotated
SELECT instruction_id, module_id, offset, NULL, '', 0
FROM instruction_costs CROSS JOIN code_places USING (instruction_id)
WHERE (module_id, offset) IN (SELECT module_id, offset FROM listed_code);

-- name: add_facts
INSERT INTO annotated_facts
SELECT instruction_id, object_id, type_id, field_id, op, samples, relative_period, cost, variance,
       store_cost, NULL, NULL
FROM chosen_sums WHERE instruction_id IN (SELECT instruction_id FROM annotated);

-- name: add_library_calls
INSERT INTO annotated_facts
SELECT c.instruction_id, object_id, type_id, field_id, op, count(*), total(relative_period),
       total(cost), total(variance), total(store_cost), NULL, NULL
FROM chosen_rows s CROSS JOIN own_callers c USING (frame_id)
WHERE s.instruction_id IN (SELECT instruction_id FROM instruction_names WHERE in_library
                           EXCEPT SELECT instruction_id FROM annotated)
GROUP BY 1, 2, 3, 4, 5;

-- name: drop_unsampled
DELETE FROM annotated WHERE instruction_id NOT IN (SELECT instruction_id FROM annotated_facts);

-- name: to_list
SELECT module_id, offset, function FROM annotated;

-- name: add_code
INSERT OR IGNORE INTO listed_code VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7);

-- name: add_line
INSERT OR IGNORE INTO listed_lines VALUES (NULL, ?1, ?2, ?3, ?4, NULL);

-- name: link
-- What was sampled gets a row even where the binary gave none.
INSERT OR IGNORE INTO listed_lines
SELECT NULL, module_id, file, line, function, NULL FROM annotated;
INSERT OR IGNORE INTO listed_code
SELECT NULL, module_id, offset, 1, NULL, NULL, nullif(file, ''), nullif(line, 0) FROM annotated a
WHERE NOT EXISTS (SELECT 1 FROM listed_code c
                  WHERE c.module_id = a.module_id AND c.offset + c.length > a.offset
                    AND c.offset BETWEEN a.offset - 15 AND a.offset);
UPDATE annotated_facts SET (listed_line_id, listed_code_id) = (
    SELECT l.id, (SELECT id FROM listed_code c WHERE c.module_id = a.module_id
                  AND c.offset <= a.offset ORDER BY c.offset DESC LIMIT 1)
    FROM annotated a JOIN listed_lines l USING (module_id, file, line)
    WHERE a.instruction_id = annotated_facts.instruction_id);

-- name: files
SELECT DISTINCT module_id, file FROM listed_lines WHERE line;

-- name: lines_of_file
SELECT id, line FROM listed_lines WHERE module_id = ?1 AND file = ?2;

-- name: set_source
UPDATE listed_lines SET source = ?2 WHERE id = ?1;
