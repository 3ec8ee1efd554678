-- name: put_node
INSERT OR REPLACE INTO node_rows (recording_id, node, cpus, memory_bytes) VALUES (?1, ?2, ?3, ?4)

-- name: put_node_distance
INSERT OR REPLACE INTO node_distances (recording_id, from_node, to_node, distance)
VALUES (?1, ?2, ?3, ?4)
