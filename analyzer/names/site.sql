-- name: sites
-- The most sampled stack of an object comes first, and stands for it.
WITH hits AS (SELECT origin_id, sum(samples) AS samples FROM use_rollups GROUP BY origin_id)
SELECT s.origin_id, s.frame_id, s.blocks, s.bytes, s.peak_bytes, s.min_size, s.max_size,
       s.size_gcd, s.allocator, h.samples
FROM sites s LEFT JOIN hits h USING (origin_id)
ORDER BY h.samples DESC, s.peak_bytes DESC, s.origin_id;

-- name: frame
SELECT instruction_id, caller_id FROM frames WHERE id = ?;
