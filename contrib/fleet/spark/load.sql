-- Turns the sums in $FLEET/exports/ into $FLEET/sums.parquet/, which it replaces:
--   spark-sql -i schema.sql -f load.sql
CREATE TEMPORARY VIEW jsonl_rows (${sums_columns}) USING json
OPTIONS (path '${env:FLEET}/exports', pathGlobFilter '*.{jsonl,jsonl.gz}',
         recursiveFileLookup true, mode 'FAILFAST');

CREATE TEMPORARY VIEW csv_rows (${sums_columns}) USING csv
OPTIONS (path '${env:FLEET}/exports', pathGlobFilter '*.{csv,csv.gz}',
         recursiveFileLookup true, mode 'FAILFAST',
         header true, enforceSchema false, multiLine true, escape '"');

-- In CSV, text that a spreadsheet would run has gained an apostrophe, which goes here.
-- As JSON, all of a row's text can be mended at once.
CREATE TEMPORARY VIEW exported AS
SELECT *, input_file_name() AS export_file FROM jsonl_rows
UNION ALL
SELECT cells.*, export_file
FROM (SELECT input_file_name() AS export_file, from_json(
          regexp_replace(to_json(struct(*)), r'":"\x27(?=( |\\n)*([-=+@]|\\t))', '":"'),
          '${sums_columns}') AS cells
      FROM csv_rows);

-- One row for each time that a recording was exported. The fullest and best named one counts.
CACHE TABLE copies AS
SELECT export_file, capture_id, recording,
       coalesce(sum(samples) = max(recording_samples) AND count(cost) = count(*), false)
           AS is_whole,
       row_number() OVER (
           PARTITION BY recording
           ORDER BY sum(samples) DESC, sum(CASE WHEN type IS NOT NULL THEN samples END) DESC,
                    export_file, capture_id) AS choice
FROM exported GROUP BY export_file, capture_id, recording;

SELECT raise_error(problem) FROM (
    SELECT CASE WHEN count(*) = 0
                THEN 'No sums in *.jsonl or *.csv under ${env:FLEET}/exports.'
                ELSE min(export_file) FILTER (WHERE NOT is_whole) || ' is cut short, repeats'
                     || ' rows or holds no sums. Export it again with --table sums.' END AS problem
    FROM copies)
WHERE problem IS NOT NULL;

INSERT OVERWRITE DIRECTORY '${env:FLEET}/sums.parquet' USING parquet OPTIONS (compression 'zstd')
SELECT /*+ REBALANCE */ e.* FROM exported e JOIN copies USING (export_file, capture_id, recording)
WHERE choice = 1;

SELECT count(DISTINCT recording) AS recordings, count(*) - count(DISTINCT recording) AS repeats
FROM copies;
