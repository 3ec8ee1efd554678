-- The 20 types that cost most across the fleet, for each kind of cost. A share is of all of that
-- cost, typed or not.
WITH costs AS (
    SELECT source, metric, unit, type, count(DISTINCT host) AS hosts, sum(samples) AS samples,
           sum(cost) AS cost,
           sum(cost) / nullif(sum(sum(cost)) OVER (PARTITION BY source, metric, unit), 0) AS share
    FROM sums GROUP BY source, metric, unit, type),
ranked AS (
    SELECT *, row_number() OVER (PARTITION BY source, metric, unit
                                 ORDER BY cost DESC, type) AS place
    FROM costs WHERE type IS NOT NULL)
SELECT source, metric, round(share, 4) AS share, type, hosts, samples, cost, unit
FROM ranked WHERE place <= 20
ORDER BY source, metric, unit, place;
