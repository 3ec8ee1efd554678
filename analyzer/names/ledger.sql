-- name: add_fact
INSERT INTO facts (phase_id, access_id, instruction_id, object_id, type_id, field_id, samples,
                   period, latency, min_offset, max_offset, stride, first_ns, last_ns)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: add_slice_fact
INSERT INTO slice_facts (event_id, object_id, start_ns, width_ns, samples, period, latency)
VALUES (?1, ?2, ?3 * ?4, ?4, ?5, ?6, max(?7, 0.0));
