-- Makes the views that the queries read:
--   duckdb -init open.sql -f ../queries/fields.sql
CREATE TEMP VIEW sums AS
SELECT * FROM read_parquet(getenv('FLEET') || '/sums.parquet/*.parquet', hive_partitioning = false);

CREATE TEMP VIEW compared AS
SELECT getenv('BEFORE') AS build_before, getenv('AFTER') AS build_after,
       getenv('PER') = 'second' AS per_second;
