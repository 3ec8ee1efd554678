-- Work for the sqlite3 shell: inserting, indexing, joining and grouping.
CREATE TABLE items (id INTEGER PRIMARY KEY, other INTEGER, name TEXT);
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 200000)
INSERT INTO items SELECT n, n * 7919 % 100003, printf('item %x', n * 2654435761 % 4294967296)
FROM numbers;
CREATE INDEX by_other ON items (other);
CREATE INDEX by_name ON items (name);
SELECT count(*), sum(length(b.name)) FROM items a JOIN items b ON a.other = b.id;
SELECT other, count(*) FROM items GROUP BY other ORDER BY 2 DESC, 1 LIMIT 3;
