-- name: capture
SELECT count(*) AS recordings, count(DISTINCT host) AS hosts,
       CASE WHEN count(DISTINCT command) = 1 THEN max(command) END AS command,
       CASE WHEN count(DISTINCT host) = 1 THEN max(host) END AS host,
       CASE WHEN count(DISTINCT mode) = 1 THEN max(mode) END AS mode,
       group_concat(DISTINCT source) AS source,
       CASE WHEN count(DISTINCT coalesce(source_reason, '')) = 1 THEN max(source_reason) END
           AS source_reason,
       (SELECT coalesce(sum(samples), 0) FROM access_sums) AS samples,
       sum(lost) AS lost, sum(lost_other) AS lost_other, sum(throttled) AS throttled,
       sum(not_memory) AS not_memory, min(complete) AS complete, max(duration_ns) AS duration_ns,
       sum(cpu_ns) AS cpu_ns, sum(unsampled_cpu_ns) AS unsampled_cpu_ns,
       (SELECT sum(cpu_ns) FROM time_parts WHERE part = 'kernel') AS kernel_cpu_ns,
       (SELECT count(*) FROM tasks WHERE is_left_out ISNULL) AS threads,
       (SELECT count(*) FROM tasks WHERE samples = 0 AND is_left_out ISNULL) AS unsampled_threads,
       (SELECT count(*) FROM (SELECT DISTINCT recording_id, pid FROM tasks)) AS processes,
       (SELECT coalesce(sum(samples), 0) FROM access_sums WHERE addressed) AS all_addressed,
       (SELECT coalesce(sum(samples), 0) FROM access_sums s JOIN accesses a ON a.id = s.access_id
        WHERE a.op = 'store') AS stores,
       (SELECT max(coalesce(frequency_hz, 1000000000 / period)) FROM events
        WHERE measures_time) AS timer_hz,
       (SELECT min(period) FROM events WHERE NOT first_touch) AS period,
       (SELECT max(frequency_hz) FROM events WHERE NOT measures_time) AS frequency_hz,
       -- Nearly every load that passed the threshold was sampled already.
       (SELECT max(mean_period) < 4 FROM chosen_accesses
        WHERE per_latency AND counts_accesses AND NOT sees_writes) AS lacks_slow_loads,
       ?1 AS chosen_samples, ?2 AS addressed, ?3 AS resolved, ?4 AS typed,
       ?5 AS metric, ?6 AS share_of, ?7 AS cost, nullif(?8, '') AS filter
FROM recordings;

-- name: notes
-- Missing names first: they are what the reader is looking at.
SELECT note, upper(substr(note, 1, 1)) || substr(note, 2) || '.' AS sentence
FROM (SELECT note, 0 AS part, min(rowid) AS position FROM name_notes GROUP BY note
      UNION ALL
      SELECT note, 1, min(rowid) FROM recording_notes GROUP BY note)
ORDER BY position > 2, part, position;
