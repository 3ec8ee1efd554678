-- name: rates
-- Like events of merged recordings count as one, but the worst of them sets the warnings.
-- One that had less time than ?1 is not judged.
-- An import does not know its CPU time, so the time between each thread's first and last sample
-- stands in for it. That takes enough samples, and a thread that sleeps makes the rate seem low.
WITH spans AS (
    SELECT recording_id, sum(span_ns) AS span_ns
    FROM (SELECT recording_id, max(last_ns) - min(first_ns) AS span_ns, sum(samples) AS samples
          FROM (SELECT 1 FROM recordings WHERE cpu_ns ISNULL LIMIT 1) CROSS JOIN capture_sums
          GROUP BY task_id)
    GROUP BY 1 HAVING sum(samples) >= 10 * count(*) + 100),
stored AS (SELECT event_id, sum(samples) AS samples FROM access_sums GROUP BY 1),
event_rates AS (
    SELECT coalesce(e.name, 'an event') AS event, e.period, e.running_share,
           coalesce(e.frequency_hz, iif(e.measures_time, 1000000000 / e.period, NULL)) AS asked_hz,
           coalesce(e.delivered, s.samples + r.not_memory, r.not_memory) AS delivered,
           coalesce(e.cpu_ns, r.cpu_ns, p.span_ns) AS time_ns,
           coalesce(e.cpu_ns, r.cpu_ns) ISNULL AS is_estimate,
           (e.counts_accesses OR e.sees_writes) AND NOT (e.measures_time OR e.counts_exactly)
               AS is_hardware
    FROM events e
    JOIN recordings r ON r.id = e.recording_id
    LEFT JOIN stored s ON s.event_id = e.id
    LEFT JOIN spans p USING (recording_id)
    WHERE NOT e.first_touch AND (r.id IN (SELECT recording_id FROM chosen_phases)
                                 OR NOT EXISTS (SELECT 1 FROM chosen_phases)))
SELECT event, asked_hz, iif(asked_hz, NULL, period) AS period, sum(delivered) AS delivered,
       CAST(round(1e9 * total(delivered * (time_ns > 0)) / total(time_ns)) AS INTEGER)
           AS achieved_hz,
       min(running_share) FILTER (WHERE time_ns >= ?1) AS running_share,
       sum(time_ns) FILTER (WHERE time_ns >= ?1 AND NOT delivered) AS silent_ns,
       max(is_estimate) AS is_estimate, max(is_hardware) AS is_hardware
FROM event_rates GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;
