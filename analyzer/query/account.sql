-- name: parts
-- ?1 is the metric's source. A recording that has no rows counts against `is_whole`.
WITH chosen AS (
    SELECT c.id, k.cpu_ns NOTNULL AS knows_kernel,
           k.cpu_ns NOTNULL OR c.cpu_ns <= (SELECT sum(cpu_ns) FROM time_parts
                                            WHERE recording_id = c.id) AS is_whole
    FROM recordings c LEFT JOIN time_parts k ON k.recording_id = c.id AND k.part = 'kernel'
    WHERE c.id IN (SELECT recording_id FROM events WHERE source = ?1 AND NOT first_touch)
      AND (c.id IN (SELECT recording_id FROM chosen_phases) OR NOT (SELECT by_task FROM filter)))
SELECT part, sum(samples) AS samples, total(cpu_ns) AS cpu_ns,
       (SELECT min(knows_kernel) FROM chosen) AS knows_kernel,
       (SELECT min(coalesce(is_whole, 0)) FROM chosen) AS is_whole
FROM time_parts WHERE recording_id IN (SELECT id FROM chosen) AND cpu_ns >= 0 GROUP BY part;
