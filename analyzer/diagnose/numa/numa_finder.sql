-- name: any_remote
SELECT EXISTS (SELECT 1 FROM chosen_accesses WHERE cpu_node <> mem_node);

-- name: list_findings
-- ?1 is the least share that is worth a finding. Where stores have no cost, a share of them does.
SELECT t.share, d.object_id, o.name AS object, o.label, d.diagnosis, d.evidence, d.advice,
       d.fix
FROM numa_diagnoses d
JOIN (SELECT object_id, max(coalesce(share(total(remote_cost)), 0),
                            coalesce(store_share(total(remote_store_cost)), 0)) AS share
      FROM numa_diagnoses WHERE matters GROUP BY 1) t USING (object_id)
JOIN object_labels o ON o.id = d.object_id
WHERE d.speaks AND d.matters AND t.share >= ?1 AND o.kind <> 'kernel';

-- name: much_is_open
SELECT max(coalesce(share(total(cost)), 0), coalesce(store_share(total(store_cost)), 0)) >= ?1
FROM numa_facts WHERE beyond ISNULL AND NOT is_local;
