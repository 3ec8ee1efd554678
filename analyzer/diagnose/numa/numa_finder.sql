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

-- name: main_gap
-- On machines with several nodes: why most samples with a true address have no node, if that is so.
WITH gaps AS (
    SELECT CASE WHEN a.mem_node IS NULL THEN coalesce(a.node_gap, 'the page''s node is unknown')
                WHEN a.cpu_node IS NULL THEN 'the CPU''s node is unknown' END AS gap,
           total(s.samples) AS samples
    FROM chosen_accesses a JOIN access_sums s ON s.access_id = a.id
    WHERE a.addr_quality IN ('exact', 'derived') AND a.recording_id IN (
        SELECT recording_id FROM node_rows GROUP BY 1 HAVING count(*) > 1)
    GROUP BY 1)
SELECT gap FROM gaps
WHERE gap IS NOT NULL AND (SELECT total(samples * (2 * (gap IS NOT NULL) - 1)) FROM gaps) > 0
ORDER BY samples DESC LIMIT 1;
