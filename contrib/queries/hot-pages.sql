-- Which pages have the most samples, and on which nodes?
SELECT count(*) AS samples, capture_id, pid, printf('0x%x', page) AS page, object,
       count(DISTINCT cacheline) AS lines, group_concat(DISTINCT mem_node) AS mem_nodes,
       group_concat(DISTINCT cpu_node) AS cpu_nodes
FROM samples s
WHERE addr_quality IN ('exact', 'derived')
GROUP BY capture_id, pid, s.page
ORDER BY samples DESC, s.page
LIMIT 20;
