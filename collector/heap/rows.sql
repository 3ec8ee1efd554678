-- name: put_site
INSERT OR REPLACE INTO sites (origin_id, frame_id, allocator, blocks, bytes, peak_bytes,
                              min_size, max_size, size_gcd)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9);

-- name: put_heap_run
INSERT OR REPLACE INTO heap_runs (recording_id, tracked_processes, untracked_processes, events,
                                  dropped_events)
VALUES (?1, ?2, ?3, ?4, ?5);
