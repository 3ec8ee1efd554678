-- name: facts_by_line
CREATE TEMP VIEW line_facts AS SELECT listed_line_id AS line_id, * FROM annotated_facts;

-- name: facts_by_instruction
CREATE TEMP VIEW line_facts AS SELECT listed_code_id AS line_id, * FROM annotated_facts;

-- name: lines
-- The hottest file comes first. Of two result columns with one name, the later fills the table.
SELECT s.*, coalesce(s.share, 0.0) AS share, coalesce(s.samples, 0) AS samples,
       coalesce(s.objects, '[]') AS objects, s.share AS shown_share, l.function,
       nullif(l.file, '') AS file, nullif(l.line, 0) AS line, m.path AS module,
       substr(l.source, 1, ?1) AS source, l.module_id || l.file AS section,
       coalesce(nullif(l.file, ''), m.path) AS section_title,
       l.line > 1 + lag(l.line) OVER (PARTITION BY l.module_id, l.file ORDER BY l.line)
           AND l.source NOTNULL AS follows_gap
FROM listed_lines l
LEFT JOIN line_sums s ON s.line_id = l.id
LEFT JOIN modules m ON m.id = l.module_id
ORDER BY total(s.cost) OVER (PARTITION BY l.module_id, l.file) DESC, l.module_id, l.file,
         l.line = 0, l.line;

-- name: instructions
SELECT s.*, coalesce(s.share, 0.0) AS share, coalesce(s.samples, 0) AS samples,
       coalesce(s.objects, '[]') AS objects, s.share AS shown_share, c.address, c.offset,
       coalesce(c.address, c.offset) AS shown_address, c.text AS instruction, c.file, c.line,
       m.path AS module, CAST(c.module_id AS TEXT) AS section, m.path AS section_title,
       c.offset IS NOT lag(c.offset + c.length) OVER (ORDER BY c.module_id, c.offset)
           AND c.text NOTNULL AS follows_gap
FROM listed_code c
LEFT JOIN line_sums s ON s.line_id = c.id
LEFT JOIN modules m ON m.id = c.module_id
ORDER BY c.module_id, c.offset;

-- name: whole
SELECT share(total(cost)) AS share, sum(samples) AS samples, max(a.line) > 0 AS has_lines,
       CASE WHEN count(DISTINCT function) > 1 THEN function_stem(min(function))
            ELSE min(function) END AS function,
       basename((SELECT path FROM modules WHERE id = module_id)) AS module,
       (SELECT note FROM name_notes n
        WHERE n.module_id = a.module_id AND instr(note, '--read-debug-info')) AS unread_note
FROM annotated_facts JOIN annotated a USING (instruction_id);
