-- name: conditions
SELECT count(*), total(lost), total(NOT complete), total(throttled), max(mode = 'attach'),
       total(duration_ns), min(cpu_model),
       EXISTS (SELECT 1 FROM heap_runs WHERE tracked_processes),
       (SELECT max(CAST(substr(name, instr(name, 'ldlat=') + 6) AS INTEGER)) FROM events
        WHERE instr(name, 'ldlat=') AND id IN (
            SELECT event_id FROM chosen_accesses WHERE per_sample OR per_period OR per_latency)),
       (SELECT total(period) / total(samples) FROM chosen_facts),
       sum(cpu_ns) / total(duration_ns) FILTER (WHERE cpu_ns)
FROM recordings;
