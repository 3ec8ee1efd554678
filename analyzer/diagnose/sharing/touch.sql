-- name: row_span
SELECT first_row, last_row FROM filter;

-- name: accesses
-- Where stores were not sampled, a load that found the line modified stands for one.
SELECT id, per_sample, per_period, per_latency, per_store, coalesce(event_period, 1) AS period,
       op IN ('store', 'update') OR locked
           OR (hitm AND recording_id NOT IN (SELECT recording_id FROM chosen_accesses
                                             WHERE op = 'store')) AS writes,
       hitm, part = 'spin' AS spins
FROM chosen_accesses WHERE addr_quality IN ('exact', 'derived') AND NOT counts_faults;

-- name: touches
-- Rows ?1 to ?2. Only the time filter removes samples: the other side of a chosen thread, CPU,
-- function or object has to stay.
SELECT s.id AS sample_id, s.access_id, s.offset, s.time_ns, s.period, s.weight, s.region_id,
       s.instruction_id, coalesce(s.cpu, -1) AS cpu, h.task_id, h.space_id,
       r.base, r.size, r.origin_id, g.shared, i.width, i.writes_back,
       CASE WHEN by_object OR by_type OR by_function OR by_cpu
            THEN EXISTS (SELECT 1 FROM chosen_rows WHERE id = s.id)
            WHEN by_task THEN s.phase_id IN (SELECT id FROM chosen_phases) ELSE 1 END AS is_chosen
FROM filter
CROSS JOIN sample_rows s
CROSS JOIN phases h ON h.id = s.phase_id
LEFT JOIN regions r ON r.id = s.region_id
LEFT JOIN origins g ON g.id = r.origin_id
LEFT JOIN instructions i ON i.id = s.instruction_id
WHERE s.id BETWEEN ?1 AND ?2 AND s.offset NOTNULL
  AND (NOT by_time OR (s.time_ns >= from_ns AND s.time_ns < to_ns))
  AND coalesce(r.origin_id, 0) NOT IN (SELECT origin_id FROM spans WHERE object_id IN hidden_objects);
