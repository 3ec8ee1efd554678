-- The builds of each program, in the order in which they were first recorded.
SELECT program, program_build_id, count(DISTINCT host) AS hosts,
       count(DISTINCT recording) AS recordings, sum(samples) AS samples,
       min(started_at) AS first_started_at, max(started_at) AS last_started_at
FROM sums
WHERE program_build_id IS NOT NULL
GROUP BY program, program_build_id
ORDER BY program, first_started_at NULLS LAST, program_build_id;
