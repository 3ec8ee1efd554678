-- name: phases
SELECT h.id AS phase_id, task_id, space_id, coalesce(program_id, -space_id) AS program_id
FROM phases h LEFT JOIN spaces p ON p.id = space_id;

-- name: accesses
-- A `nearby` address may lie on another page than the access did, so it places nothing. Nor does a
-- read of the zero page.
SELECT a.id AS access_id, e.recording_id, a.event_id, a.op, a.level, a.hitm, a.tlb_miss, a.locked,
       a.addr_quality, a.cpu_node, a.mem_node, a.node_gap, c.remote, a.part, a.page_size,
       CASE WHEN a.addr_quality IN ('exact', 'derived') THEN a.mem_node END AS placed_node,
       CASE WHEN a.level IN ('L0', 'L1', 'L2', 'L3', 'L4', 'cache', 'peer cache') THEN 1
            WHEN a.level IN ('LFB', 'L2 miss buffer', 'L1 miss', 'L2 miss') THEN NULL
            ELSE 0 END AS is_cached,
       (e.first_touch OR e.counts_faults) AND a.refault ISNULL
           AND (a.node_gap GLOB 'zero page*') IS NOT 1 AS places_page,
       e.counts_exactly,
       c.counts_accesses AND c.sees_writes AND NOT c.watches_range AS is_store_event,
       c.id NOTNULL AS is_chosen, per_sample, per_period, per_latency, per_store, mean_period
FROM accesses a
JOIN events e ON e.id = a.event_id
LEFT JOIN chosen_accesses c ON c.id = a.id;

-- name: all_facts
SELECT *, instruction_id IN (SELECT id FROM instructions WHERE writes_back) AS writes_back
FROM facts;

-- name: filtered_facts
SELECT *, instruction_id IN (SELECT id FROM instructions WHERE writes_back) AS writes_back
FROM filtered_facts;

-- name: hidden_objects
SELECT id FROM hidden_objects;
