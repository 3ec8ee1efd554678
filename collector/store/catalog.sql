-- name: add_origin
INSERT INTO origins (id, recording_id, kind, module_id, text_offset, task_id, name, type_name,
                     shared)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: add_region
INSERT INTO regions (id, origin_id, space_id, base, size, born_ns, died_ns)
VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: end_region
UPDATE regions SET died_ns = ?2 WHERE id = ?1;

-- name: add_instruction
INSERT INTO instructions (id, ip, module_id, offset, role, width, writes_back, index_lost)
VALUES (?, ?, ?, ?, ?, ?, ?, ?);

-- name: add_frame
INSERT INTO frames (id, caller_id, instruction_id) VALUES (?, ?, ?);

-- name: add_access
INSERT INTO accesses (id, event_id, op, level, hitm, tlb_miss, locked, data_src, addr_quality,
                      cpu_node, mem_node, node_gap, part, page_size, refault)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: link_touch
INSERT INTO touch_links (sample_id, touch_id) VALUES (?, ?);
