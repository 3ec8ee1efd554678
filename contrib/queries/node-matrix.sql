-- Which node's CPUs use which node's memory?
SELECT capture_id, cpu_node, mem_node, count(*) AS samples
FROM samples
WHERE addr IS NOT NULL
GROUP BY capture_id, cpu_node, mem_node
ORDER BY capture_id, cpu_node, mem_node;
