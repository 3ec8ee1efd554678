-- Statements about the file itself, for those who open and write it.

-- name: application_id
PRAGMA application_id;

-- name: format_version
PRAGMA user_version;

-- name: private_wal_index
PRAGMA locking_mode = EXCLUSIVE;

-- name: read_settings
-- Temporary tables stay in memory up to 256 MiB. Large sorts go through files, which is faster.
PRAGMA temp.cache_size = -262144;
PRAGMA cell_size_check = ON;
BEGIN;

-- name: bulk_settings
-- Each page costs system calls, and each table has at least one. This size is a compromise.
PRAGMA page_size = 16384;
-- Defensive mode forbids journal_mode = OFF. A journal in memory holds no appended page.
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;

-- name: become_live
-- The row is there from the first moment, so that any file left by a crash says it is incomplete.
INSERT INTO recordings (id, mode) VALUES (1, 'launch');
PRAGMA journal_mode = WAL;

-- name: live_settings
-- The writer checkpoints by the clock instead.
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 0;

-- name: leave_wal
-- Only "WAL or not" is kept in the file. MEMORY gets there without a journal file.
PRAGMA journal_mode = MEMORY;

-- name: resumed_bulk_settings
-- With a journal on disk, another process can take back what a killed one has half written.
PRAGMA synchronous = OFF;

-- name: drop_journal
-- SQLite rolls back a dead writer's journal, but leaves one that was never needed. This removes it.
PRAGMA journal_mode = TRUNCATE;
PRAGMA journal_mode = DELETE;

-- name: recover
PRAGMA journal_mode = DELETE;

-- name: drop_named_rows
-- An older format's view would not read the names that are made in memory.
DROP VIEW temp.named_rows;

-- name: begin
BEGIN;

-- name: commit
COMMIT;

-- name: rollback
ROLLBACK;
