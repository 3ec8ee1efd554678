-- name: create_diagnoses
DROP TABLE IF EXISTS temp.numa_diagnoses;
CREATE TEMP TABLE numa_diagnoses (
    object_id INTEGER NOT NULL,
    recording_id INTEGER NOT NULL,
    diagnosis TEXT NOT NULL,
    evidence TEXT NOT NULL,
    advice TEXT NOT NULL,
    fix TEXT,                                -- with which `try --fix` tries the advice, if it can
    is_fault INTEGER NOT NULL,
    matters INTEGER NOT NULL,                -- a fault that is worth a finding
    remote_cost REAL NOT NULL,
    remote_store_cost REAL NOT NULL,
    samples INTEGER NOT NULL,
    speaks INTEGER,                          -- for its object, among that of each recording
    PRIMARY KEY (object_id, recording_id)
) WITHOUT ROWID;

-- name: add_diagnosis
INSERT INTO numa_diagnoses VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, 0);

-- name: choose_diagnoses
UPDATE numa_diagnoses SET speaks = 1
WHERE (object_id, recording_id) IN (
    SELECT object_id, recording_id
    FROM (SELECT object_id, recording_id, row_number() OVER (
              PARTITION BY object_id
              ORDER BY is_fault DESC, remote_cost DESC, samples DESC, recording_id) AS rank
          FROM numa_diagnoses)
    WHERE rank = 1);

-- name: doubt
-- Why remote memory could have gone unseen, if the machine may have several nodes. ?1 samples with
-- both nodes are enough.
WITH machines AS (
    SELECT recording_id, only_faults,
           (SELECT count(*) FROM node_rows WHERE recording_id = t.recording_id) AS node_count
    FROM recording_traits t
    WHERE recording_id IN (SELECT recording_id FROM chosen_phases)
       OR NOT EXISTS (SELECT 1 FROM chosen_phases)),
gaps AS (
    SELECT CASE WHEN a.mem_node IS NULL THEN coalesce(a.node_gap, 'the page''s node is unknown')
                WHEN a.cpu_node IS NULL THEN 'the CPU''s node is unknown' END AS gap,
           total(a.samples) AS samples
    FROM chosen_sums a
    WHERE a.addr_quality IN ('exact', 'derived')
      AND a.recording_id IN (SELECT recording_id FROM machines WHERE node_count > 1)
    GROUP BY 1)
SELECT CASE WHEN max(node_count) < 2 THEN 'the capture does not list the machine''s nodes'
            WHEN (SELECT total(iif(gap ISNULL, -samples, samples)) FROM gaps) > 0
            THEN (SELECT 'most samples have no node (' || gap || ')' FROM gaps WHERE gap NOTNULL
                  ORDER BY samples DESC LIMIT 1)
            WHEN min(only_faults) THEN 'page faults show who placed a page, not who uses it'
            WHEN (SELECT total(samples) FROM gaps WHERE gap ISNULL) < ?1
            THEN 'too few samples have a node to say how much is remote' END AS doubt
FROM machines WHERE node_count != 1 GROUP BY 'all or no row';
