-- name: put_node
INSERT OR REPLACE INTO node_rows (recording_id, node, cpus, memory_bytes) VALUES (?1, ?2, ?3, ?4)

-- name: put_node_distance
INSERT OR REPLACE INTO node_distances (recording_id, from_node, to_node, distance)
VALUES (?1, ?2, ?3, ?4)

-- name: add_node_reserve
UPDATE node_rows SET reserved_bytes = coalesce(reserved_bytes, 0) + ?3
WHERE recording_id = ?1 AND node = ?2

-- name: note_free_memory
UPDATE node_rows SET least_free_bytes = min(coalesce(least_free_bytes, ?3), ?3),
    was_full = iif(memory_bytes > 0, was_full IS 1 OR ?3 <= 1.1 * reserved_bytes, NULL)
WHERE recording_id = ?1 AND node = ?2

-- name: store_balancing
UPDATE recordings SET numa_balancing = ?2, machine_moved_pages = ?3 WHERE id = ?1
