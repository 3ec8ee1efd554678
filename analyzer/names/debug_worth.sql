-- name: described_paths
SELECT m.path FROM instruction_names n
JOIN instructions i ON i.id = n.instruction_id
JOIN modules m ON m.id = i.module_id
WHERE n.line NOT NULL
UNION
SELECT module FROM object_rows WHERE module NOT NULL AND line NOT NULL;

-- name: stake
-- The samples in a module's code or variables, in the blocks whose allocation stacks pass through
-- it, and in the processes whose program it is. A merged capture has it once for each recording.
WITH RECURSIVE
copies AS (
    SELECT m.id FROM modules own
    JOIN modules m ON iif(own.build_id ISNULL, m.path = own.path, m.build_id = own.build_id)
    WHERE own.id = ?1),
code AS (SELECT id FROM instructions WHERE module_id IN copies),
calls (origin_id, frame_id) AS (
    SELECT origin_id, frame_id FROM sites WHERE origin_id IN (SELECT origin_id FROM use_rollups)
    UNION
    SELECT c.origin_id, f.caller_id FROM calls c JOIN frames f ON f.id = c.frame_id),
data AS (
    SELECT id FROM origins WHERE kind IN ('image', 'tls') AND module_id IN copies
    UNION
    SELECT c.origin_id FROM calls c JOIN frames f ON f.id = c.frame_id
    WHERE f.instruction_id IN code),
programs AS (
    SELECT h.id FROM phases h JOIN spaces p ON p.id = h.space_id WHERE p.program_id IN copies),
stakes AS (
    SELECT total(r.samples) AS whole, max(e.watches_range) AS watches,
           total(r.samples) FILTER (WHERE r.instruction_id IN code OR r.origin_id IN data
                                       OR r.phase_id IN programs) AS samples
    FROM rollups r
    CROSS JOIN accesses a ON a.id = r.access_id
    CROSS JOIN events e ON e.id = a.event_id AND NOT e.first_touch
    GROUP BY e.recording_id)
SELECT total(samples) AS samples, max(samples / whole) AS share,
       max(watches AND samples > 0) AS is_watched
FROM stakes;
