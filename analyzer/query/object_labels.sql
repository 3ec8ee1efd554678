-- name: is_made
SELECT count(*) FROM temp.sqlite_master WHERE name = 'object_labels';

-- name: objects
-- With all that could tell an object from its namesakes.
SELECT o.id, o.name, variable, y.name AS type, distinction, 'in ' || function AS function,
       o.kind IN ('heap', 'anon', 'file') AS is_divisible,
       o.name IN ('[heap]', '[anon]', '[shared anon]') AS is_arena,
       CASE WHEN variable ISNULL THEN iif(o.kind = 'file', NULL, basename(module))
            WHEN line NOTNULL THEN basename(file) || ':' || line
            -- Of "main (server+0x1874)", what is in the brackets.
            WHEN instr(o.name, function || ' (') = 1
            THEN rtrim(substr(o.name, length(function) + 3), ')')
            ELSE coalesce(nullif(o.name, variable), basename(module)) END AS place
FROM object_rows o LEFT JOIN types y ON y.id = o.type_id;

-- name: create
-- Most objects go by their variable or their name alone, so only the others are stored.
CREATE TEMP TABLE longer_labels (id INTEGER PRIMARY KEY, stem TEXT, label TEXT);
CREATE TEMP VIEW object_labels AS
SELECT id, kind, name, variable,
       coalesce((SELECT stem FROM longer_labels WHERE id = o.id), variable, name) AS stem,
       coalesce((SELECT label FROM longer_labels WHERE id = o.id), variable, name) AS label
FROM object_rows o;

-- name: add_label
INSERT OR IGNORE INTO longer_labels VALUES (?1, ?2, ?3);

-- name: begin
-- Else each row would be a transaction of its own.
SAVEPOINT labels;

-- name: end
RELEASE labels;
