-- Which objects are used from another node?
SELECT sum(cpu_node != mem_node) AS remote, sum(cpu_node = mem_node) AS local, object,
       group_concat(DISTINCT mem_node) AS mem_nodes
FROM samples
WHERE object_id IS NOT NULL
GROUP BY object_id
HAVING remote > 0
ORDER BY remote DESC, object_id
LIMIT 20;
