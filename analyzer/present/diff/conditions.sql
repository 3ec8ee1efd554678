-- name: conditions
WITH counted_events AS (
    SELECT * FROM events WHERE id IN (
        SELECT event_id FROM chosen_accesses WHERE per_sample OR per_period OR per_latency))
SELECT count(*) AS recordings, total(lost) AS lost, total(NOT complete) AS incomplete,
       total(throttled) AS throttled, max(mode = 'attach') AS attached,
       max(mode = 'import') AS imported,
       (SELECT share(total(cost)) FROM chosen_sums
        WHERE instruction_id IN (SELECT id FROM instructions WHERE ip < 0)) AS kernel_share,
       total(duration_ns) AS duration_ns, min(cpu_model) AS cpu_model,
       EXISTS (SELECT 1 FROM heap_runs WHERE tracked_processes) AS heap_tracked,
       (SELECT max(CAST(substr(name, instr(name, 'ldlat=') + 6) AS INTEGER)) FROM counted_events
        WHERE instr(name, 'ldlat=')) AS ldlat_cycles,
       (SELECT total(period) / total(samples) FROM chosen_sums WHERE cost) AS mean_period,
       (SELECT min(running_share) < ?1 FROM counted_events) AS multiplexed,
       sum(cpu_ns) / total(duration_ns) FILTER (WHERE cpu_ns) AS busy_cpus
FROM recordings;
