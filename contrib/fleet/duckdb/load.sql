-- Turns the sums in $FLEET/exports/ into $FLEET/sums.parquet/, which it replaces:
--   duckdb -init schema.sql -f load.sql
.bail on

CREATE TEMP MACRO files_of(format) AS TABLE
SELECT list(file) FROM glob([getenv('FLEET') || '/exports/**/*.' || format,
                             getenv('FLEET') || '/exports/**/*.' || format || '.gz']);
SET VARIABLE jsonl_files = (FROM files_of('jsonl'));
SET VARIABLE csv_files = (FROM files_of('csv'));

CREATE TEMP MACRO jsonl_rows(files) AS TABLE
FROM read_ndjson(files, columns = getvariable('sums_columns'), filename = 'export_file',
                 hive_partitioning = false);

-- In CSV, text that a spreadsheet would run has gained an apostrophe, which goes here.
CREATE TEMP MACRO unguarded(cell) AS
CASE WHEN typeof(cell) = 'VARCHAR'
     THEN cast_to_type(regexp_replace(cell::VARCHAR, '^''([ \n]*[-=+@\t])', '\1'), cell)
     ELSE cell END;

CREATE TEMP MACRO csv_rows(files) AS TABLE
SELECT unguarded(COLUMNS(*))
FROM read_csv(files, columns = getvariable('sums_columns'), filename = 'export_file',
              hive_partitioning = false, auto_detect = false, header = true, delim = ',',
              quote = '"', escape = '"');

-- A reader refuses an empty list of files, so only the formats that are there are read.
SET VARIABLE readers = concat_ws(' UNION ALL ',
    if(getvariable('jsonl_files') NOTNULL, 'FROM jsonl_rows(getvariable(''jsonl_files''))', NULL),
    if(getvariable('csv_files') NOTNULL, 'FROM csv_rows(getvariable(''csv_files''))', NULL));
SET VARIABLE no_sums = 'No sums in *.jsonl or *.csv under ' || getenv('FLEET')
    || '/exports. Set FLEET to the folder that holds exports/.';
SET VARIABLE checked = if(getvariable('readers') = '', error(getvariable('no_sums')), NULL);
CREATE TEMP VIEW exported AS FROM query(getvariable('readers'));

-- One row for each time that a recording was exported. The fullest and best named one counts.
CREATE TEMP TABLE copies AS
SELECT export_file, capture_id, recording,
       coalesce(sum(samples) = max(recording_samples) AND count(cost) = count(*), false)
           AS is_whole,
       row_number() OVER (
           PARTITION BY recording
           ORDER BY sum(samples) DESC, sum(samples) FILTER (WHERE type IS NOT NULL) DESC NULLS LAST,
                    export_file, capture_id) AS choice
FROM exported GROUP BY export_file, capture_id, recording;

SET VARIABLE checked = (
    SELECT CASE WHEN count(*) = 0 THEN error(getvariable('no_sums'))
                WHEN NOT bool_and(is_whole)
                THEN error(min(export_file) FILTER (WHERE NOT is_whole) || ' is cut short, repeats'
                           || ' rows or holds no sums. Export it again with --table sums.') END
    FROM copies);

COPY (SELECT e.* FROM exported e JOIN copies USING (export_file, capture_id, recording)
      WHERE choice = 1)
TO (getenv('FLEET') || '/sums.parquet')
(FORMAT parquet, COMPRESSION zstd, FILE_SIZE_BYTES '256MB', OVERWRITE);

SELECT count(DISTINCT recording) AS recordings, count(*) - count(DISTINCT recording) AS repeats
FROM copies;
