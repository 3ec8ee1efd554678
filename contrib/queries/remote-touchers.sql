-- Who placed the pages that samples found on another node? (record --first-touch)
SELECT count(*) AS samples, s.object, s.cpu_node, s.mem_node, t.tid, t.comm, t.function, t.file,
       t.line
FROM samples s JOIN first_touches t ON t.sample_id = s.first_touch_id
WHERE s.cpu_node <> s.mem_node
GROUP BY s.object_id, s.cpu_node, s.mem_node, t.thread_id, t.function, t.file, t.line
ORDER BY samples DESC, s.object_id
LIMIT 20;
