-- name: forget_resident
DELETE FROM resident_rows WHERE origin_id = ?1 AND part = ?2;

-- name: add_resident
INSERT INTO resident_rows (origin_id, part, lo, hi, node, policy, bytes, huge_bytes, is_estimate,
                           time_ns, shifted_bytes)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: put_task_settings
-- ?6 says that the task was born in the recording.
INSERT INTO task_settings (task_id, cpus, memory_nodes, memory_policy, moved_pages, moved_before)
VALUES (?1, nullif(?2, ''), nullif(?3, ''), nullif(?4, ''), ?5, iif(?6, 0, ?5))
ON CONFLICT (task_id) DO UPDATE
SET cpus = excluded.cpus, memory_nodes = excluded.memory_nodes,
    memory_policy = coalesce(excluded.memory_policy, memory_policy),
    moved_pages = coalesce(?5, moved_pages);
