-- What changed from the build $BEFORE to the build $AFTER: for each kind of cost that both have,
-- the total and the 20 largest changes. Each is a build id, or its first 7 or more digits. That of
-- a program chooses all its samples, and that of a library the samples in its code.
--
-- Builds run on different numbers of hosts, so a cost is the mean of a recording, which suits runs
-- that do the same work. With PER=second it is that of a recorded second, which suits services.
WITH sides AS (
    SELECT 0 AS is_after, lower(build_before) AS build, per_second FROM compared
    UNION ALL
    SELECT 1, lower(build_after), per_second FROM compared),
chosen AS (
    SELECT sums.*, is_after, CASE WHEN per_second THEN 'second' ELSE 'recording' END AS per,
           CASE WHEN per_second THEN duration_ns / 1e9 ELSE 1 END AS extent
    FROM sums JOIN sides
    ON length(build) >= 7 AND build IN (left(program_build_id, length(build)),
                                        left(module_build_id, length(build)))
    WHERE duration_ns > 0 OR NOT per_second),
extents AS (
    SELECT source, metric, unit, per,
           sum(extent * (1 - is_after)) AS extent_before, sum(extent * is_after) AS extent_after
    FROM (SELECT DISTINCT source, metric, unit, per, is_after, recording, extent FROM chosen) AS r
    GROUP BY source, metric, unit, per
    HAVING min(is_after) < max(is_after)),
costs AS (
    SELECT source, metric, unit, per, grouping(object_key) AS is_total, object_key, type, field,
           sum(cost * (1 - is_after)) / max(extent_before) AS before,
           sum(cost * is_after) / max(extent_after) AS after,
           sum(samples * (1 - is_after)) AS samples_before, sum(samples * is_after) AS samples_after
    FROM chosen JOIN extents USING (source, metric, unit, per)
    GROUP BY GROUPING SETS ((source, metric, unit, per, object_key, type, field),
                            (source, metric, unit, per))),
ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY source, metric, unit
        ORDER BY is_total DESC, abs(after - before) DESC,
                 object_key NULLS LAST, type NULLS LAST, field NULLS LAST) AS place
    FROM costs)
SELECT source, metric, CASE WHEN is_total = 1 THEN '(total)' ELSE object_key END AS object_key,
       type, field, round(before, 1) AS before, round(after, 1) AS after,
       round(after / nullif(before, 0) - 1, 4) AS change_ratio, unit || '/' || per AS unit,
       samples_before, samples_after
FROM ranked WHERE place <= 21
ORDER BY source, metric, unit, place;
