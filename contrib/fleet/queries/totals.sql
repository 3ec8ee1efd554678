-- What the fleet's exports hold. Each row is a kind of cost that must not be added to another.
SELECT source, metric, unit, count(DISTINCT host) AS hosts, count(DISTINCT recording) AS recordings,
       sum(samples) AS samples, sum(cost) AS cost,
       count(DISTINCT CASE WHEN filters IS NOT NULL OR complete = 0 THEN recording END) AS partial
FROM sums
GROUP BY source, metric, unit
ORDER BY source, metric, unit;
