-- Who placed the pages that the samples hit? (record --first-touch)
SELECT count(*) AS samples, sum(s.cpu_node <> s.mem_node) AS remote, s.object, t.tid, t.comm,
       t.function, t.file, t.line
FROM samples s JOIN first_touches t ON t.sample_id = s.first_touch_id
GROUP BY s.object_id, t.thread_id, t.function, t.file, t.line
ORDER BY remote DESC, samples DESC, s.object_id
LIMIT 20;
