-- The 20 fields that cost most across the fleet, for each kind of cost. A share is of all of that
-- cost, typed or not. As in `loadstone report fields`, a row without a field is the rest of a type.
WITH costs AS (
    SELECT source, metric, unit, type, field, count(DISTINCT host) AS hosts,
           sum(samples) AS samples, sum(cost) AS cost,
           sum(cost) / nullif(sum(sum(cost)) OVER (PARTITION BY source, metric, unit), 0) AS share
    FROM sums GROUP BY source, metric, unit, type, field),
ranked AS (
    SELECT *, row_number() OVER (PARTITION BY source, metric, unit
                                 ORDER BY cost DESC, type, field NULLS LAST) AS place
    FROM costs WHERE type IS NOT NULL)
SELECT source, metric, round(share, 4) AS share, type, field, hosts, samples, cost, unit
FROM ranked WHERE place <= 20
ORDER BY source, metric, unit, place;
