-- name: rows
SELECT phase_id, access_id, instruction_id, object_id, type_id, field_id, period, weight,
       object_offset, time_ns
FROM filtered_rows;

-- name: keep
-- ?10 samples, whose weights add up to ?11, have their event's period.
INSERT INTO kept_facts (phase_id, access_id, instruction_id, object_id, type_id, field_id, samples,
                        period, latency, min_offset, max_offset, stride, first_ns, last_ns)
SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 + ?10 * coalesce(e.period, 1),
       ?9 + ?11 * coalesce(e.period, 1), ?12, ?13, ?14, ?15, ?16
FROM accesses a CROSS JOIN events e ON e.id = a.event_id WHERE a.id = ?2;
