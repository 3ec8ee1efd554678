-- name: captures
SELECT r.id, share(f.cost) AS share, coalesce(f.samples, 0) AS samples, lost, throttled, not_memory,
       complete, duration_ns, host, source, command, mode, kernel, cpu_model
FROM recordings r
LEFT JOIN (SELECT recording_id, sum(samples) AS samples, total(cost) AS cost
           FROM chosen_sums GROUP BY 1) f ON f.recording_id = r.id
WHERE f.samples OR NOT ?1
ORDER BY share DESC, r.id;

-- name: events
SELECT e.recording_id AS capture_id, coalesce(f.samples, 0) AS samples, e.name AS event, e.period,
       e.frequency_hz, e.weight_kind
FROM events e
LEFT JOIN (SELECT event_id, sum(samples) AS samples FROM chosen_sums GROUP BY 1) f
    ON f.event_id = e.id
WHERE NOT e.first_touch AND (f.samples OR NOT ?1)
ORDER BY e.recording_id, e.id;

-- name: notes
-- A note that several recordings share stands once, without an id.
SELECT CASE WHEN min(recording_id) = max(recording_id) THEN min(recording_id) END AS capture_id,
       note
FROM (SELECT recording_id, note, 0 AS part, rowid AS position FROM recording_notes
      UNION ALL
      SELECT m.recording_id, note, 1, n.rowid
      FROM name_notes n LEFT JOIN modules m ON m.id = n.module_id)
GROUP BY note ORDER BY capture_id, min(part), min(position);
