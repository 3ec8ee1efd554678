-- name: declare_new_rows
-- The virtual table of inserter.c.
CREATE TABLE new_rows (time_ns, phase_id, cpu, access_id, instruction_id, region_id, offset,
                       phys_addr, period, weight, weight2, frame_id, source HIDDEN);

-- name: insert_rows
-- inserter.c appends the rest.
-- OR FAIL spares SQLite a journal for each statement; a failure rolls the whole batch back anyway.
INSERT OR FAIL INTO sample_rows (id

-- name: set_slice_width
UPDATE recordings SET slice_ns = ?2 WHERE id = ?1;
