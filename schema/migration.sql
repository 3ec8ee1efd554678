-- name: model_entries
-- Asked of an empty capture of today's format.
SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid;

-- name: create_wanted
CREATE TEMP TABLE wanted (type TEXT, name TEXT, sql TEXT);

-- name: add_wanted
INSERT INTO wanted VALUES (?, ?, ?);

-- name: rewrite_script
-- The statements that give the file the wanted schema. ?1 is the migration's own part. All rows are
-- set aside before anything is dropped, because one table's view may read another table.
WITH outdated AS (
    SELECT name FROM wanted
    WHERE type = 'table'
      AND (name IN (SELECT name FROM temp.sqlite_schema)
           OR sql NOT IN (SELECT sql FROM main.sqlite_schema WHERE sql IS NOT NULL))),
steps (stage, statement) AS (
    SELECT 1, printf('CREATE TEMP TABLE old_%s AS SELECT * FROM %s;', name, name) FROM outdated
    UNION ALL
    SELECT 2, printf('DROP VIEW IF EXISTS temp.%s; DROP TABLE IF EXISTS main.%s;', name, name)
    FROM outdated
    UNION ALL
    SELECT 3, ?1
    UNION ALL
    SELECT 4, sql || ';' FROM wanted WHERE type = 'view' OR name IN outdated
    UNION ALL
    SELECT 5, printf('INSERT INTO %s SELECT * FROM old_%s; DROP TABLE old_%s;', name, name, name)
    FROM outdated
    UNION ALL
    SELECT 6, replace(sql, ' INDEX ', ' INDEX IF NOT EXISTS ') || ';' FROM wanted
    WHERE type = 'index'
    UNION ALL
    SELECT 7, 'DROP TABLE wanted;')
SELECT group_concat(statement, char(10)) AS script
FROM (SELECT statement FROM steps ORDER BY stage);
