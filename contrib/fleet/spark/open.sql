-- Makes the views that the queries read:
--   spark-sql -i open.sql -f ../queries/fields.sql
CREATE TEMPORARY VIEW sums USING parquet OPTIONS (path '${env:FLEET}/sums.parquet');

CREATE TEMPORARY VIEW compared AS
SELECT '${env:BEFORE}' AS build_before, '${env:AFTER}' AS build_after,
       '${env:PER}' = 'second' AS per_second;
