-- name: any_remote
SELECT EXISTS (SELECT 1 FROM chosen_accesses WHERE cpu_node <> mem_node);

-- name: list_findings
-- ?1 is the least share that is worth a finding.
SELECT share(t.cost) AS share, d.object_id, o.name AS object, d.diagnosis, d.evidence, d.advice
FROM numa_diagnoses d
JOIN (SELECT object_id, total(remote_cost) AS cost FROM numa_diagnoses WHERE matters GROUP BY 1) t
    USING (object_id)
JOIN object_rows o ON o.id = d.object_id
WHERE d.speaks AND d.matters AND share(t.cost) >= ?1 AND o.kind <> 'kernel';
