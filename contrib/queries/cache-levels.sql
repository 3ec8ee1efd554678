-- Where is data found, and how fast? (PEBS, IBS)
SELECT event, op, level, count(*) AS samples, round(avg(weight), 1) AS mean_cycles,
       max(weight) AS most_cycles, sum(tlb_miss) AS tlb_misses
FROM samples
WHERE level IS NOT NULL
GROUP BY event, op, level
ORDER BY event, op, samples DESC;
