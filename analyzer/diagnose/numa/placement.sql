-- name: create_diagnoses
DROP TABLE IF EXISTS temp.numa_diagnoses;
CREATE TEMP TABLE numa_diagnoses (
    object_id INTEGER NOT NULL,
    recording_id INTEGER NOT NULL,
    diagnosis TEXT NOT NULL,
    evidence TEXT NOT NULL,
    advice TEXT NOT NULL,
    is_fault INTEGER NOT NULL,
    matters INTEGER NOT NULL,                -- a fault that is worth a finding
    remote_cost REAL NOT NULL,
    samples INTEGER NOT NULL,
    speaks INTEGER,                          -- for its object, among that of each recording
    PRIMARY KEY (object_id, recording_id)
) WITHOUT ROWID;

-- name: add_diagnosis
INSERT INTO numa_diagnoses VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, NULL);

-- name: choose_diagnoses
UPDATE numa_diagnoses SET speaks = recording_id = (
    SELECT recording_id FROM numa_diagnoses d WHERE d.object_id = numa_diagnoses.object_id
    ORDER BY is_fault DESC, remote_cost DESC, samples DESC LIMIT 1);
