-- name: create
CREATE TEMP TABLE IF NOT EXISTS spread_rows (id INTEGER PRIMARY KEY);

-- name: pick
-- One row from each of ?1 equal stretches, at a place that varies so as not to beat against a loop.
WITH RECURSIVE stretches (n) AS (
    SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM spread_rows)
    UNION ALL SELECT n + 1 FROM stretches LIMIT ?1)
INSERT OR IGNORE INTO spread_rows
SELECT 1 + CAST((n + n * n % 1000003 * 7919 % 1009 / 1009.0) * (SELECT max(id) FROM sample_rows) / ?1
                AS INTEGER)
FROM stretches WHERE EXISTS (SELECT 1 FROM sample_rows);
