-- name: one_sample
SELECT * FROM samples WHERE sample_id = ?1;

-- name: numbers
-- The keys of the groups in sample_csv.c, in their order, and then the columns of `samples` that are
-- in no group. Those must be integers. ?1 is whether there is a filter.
SELECT phase_id, access_id, instruction_id, own_id, object_id, type_id, field_id,
       sample_id, time_ns, cpu, period, addr, phys_addr, weight, object_offset, elapsed_ns, weight2,
       cacheline, page, first_touch_id
FROM spelled_rows
WHERE NOT first_touch AND (NOT ?1 OR sample_id IN (SELECT id FROM chosen_rows));
