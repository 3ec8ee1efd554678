-- name: store_module
INSERT OR REPLACE INTO modules (id, recording_id, path, build_id, inode, size, mtime_ns)
VALUES (?, ?, ?, nullif(?, ''), ?, ?, ?);

-- name: store_space
INSERT OR REPLACE INTO spaces (id, recording_id, pid, program_id) VALUES (?, ?, ?, ?);

-- name: store_title
INSERT OR REPLACE INTO titles (space_id, title, cgroup, inner_pid) VALUES (?, ?, nullif(?, ''), ?);

-- name: store_task
INSERT OR REPLACE INTO tasks (id, recording_id, pid, tid, comm, parent_tid, born_ns, died_ns,
                              samples, is_left_out)
VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?);

-- name: add_phase
INSERT INTO phases (id, task_id, space_id, comm) VALUES (?, ?, ?, nullif(?, ''));

-- name: add_jit_name
INSERT INTO jit_names (instruction_id, function) VALUES (?, ?);
