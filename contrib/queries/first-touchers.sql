-- Who placed each object's pages? (record --first-touch)
SELECT count(*) AS pages, object, mem_node, tid, comm, function, file, line,
       sum(page_size) AS bytes
FROM first_touches
WHERE object_id IS NOT NULL
GROUP BY object_id, mem_node, thread_id, function, file, line
ORDER BY bytes DESC, pages DESC, object_id
LIMIT 20;
