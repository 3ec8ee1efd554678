-- name: row_span
SELECT first_row, last_row FROM filter;

-- name: touches
-- Rows ?1 to ?2. Only the time filter removes samples: the other side of a chosen thread, CPU,
-- function or object has to stay.
-- Where stores were not sampled, a load that found the line modified stands for one.
SELECT CASE WHEN g.shared THEN -g.id ELSE h.space_id END AS memory,
       s.offset, coalesce(r.base, 0) AS base, coalesce(g.shared, 0) AS shared, r.size, s.time_ns,
       s.id AS sample_id,
       a.per_sample + coalesce(s.period, a.event_period, 1)
           * (a.per_period + coalesce(s.weight, 0) * a.per_latency) AS cost,
       coalesce(s.period, a.event_period, 1) * a.per_store AS store_cost,
       h.task_id, h.space_id, g.id AS origin_id, r.id AS region_id, s.instruction_id,
       coalesce(s.cpu, -1) AS cpu, i.width,
       a.op IN ('store', 'update') OR a.locked OR i.writes_back
           OR (a.hitm AND a.recording_id NOT IN (SELECT recording_id FROM chosen_accesses
                                                 WHERE op = 'store')) AS writes,
       a.hitm, a.part = 'spin' AS spins,
       CASE WHEN by_object OR by_type OR by_function OR by_cpu
            THEN EXISTS (SELECT 1 FROM chosen_rows WHERE id = s.id)
            WHEN by_task THEN s.phase_id IN (SELECT id FROM chosen_phases) ELSE 1 END AS is_chosen
FROM filter
CROSS JOIN sample_rows s
CROSS JOIN chosen_accesses a ON a.id = s.access_id
CROSS JOIN phases h ON h.id = s.phase_id
LEFT JOIN regions r ON r.id = s.region_id
LEFT JOIN origins g ON g.id = r.origin_id
LEFT JOIN instructions i ON i.id = s.instruction_id
WHERE s.id BETWEEN ?1 AND ?2 AND s.offset NOTNULL
  AND (NOT by_time OR (s.time_ns >= from_ns AND s.time_ns < to_ns))
  AND a.addr_quality IN ('exact', 'derived') AND NOT a.counts_faults
  AND coalesce(g.id, 0) NOT IN (SELECT origin_id FROM spans WHERE object_id IN hidden_objects);
