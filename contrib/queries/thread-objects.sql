-- Which three objects does each thread use most?
SELECT capture_id, pid, tid, comm, samples, percent, object
FROM (SELECT capture_id, thread_id, pid, tid, comm, object, count(*) AS samples,
             round(100.0 * count(*) / sum(count(*)) OVER (PARTITION BY thread_id), 1) AS percent,
             row_number() OVER (PARTITION BY thread_id ORDER BY count(*) DESC, object_id) AS place
      FROM samples
      WHERE object_id IS NOT NULL
      GROUP BY thread_id, object_id)
WHERE place <= 3
ORDER BY thread_id, place;
