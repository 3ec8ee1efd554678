-- What the heap tracker adds to a recording.

-- No row means that tracking was not attempted.
CREATE TABLE heap_runs (
    recording_id INTEGER PRIMARY KEY REFERENCES recordings,
    tracked_processes INTEGER NOT NULL,
    untracked_processes INTEGER NOT NULL,
    events INTEGER NOT NULL,
    dropped_events INTEGER NOT NULL
);

-- One allocation stack: each one that a sample hit, and the largest of the others.
CREATE TABLE sites (
    origin_id INTEGER PRIMARY KEY REFERENCES origins,
    frame_id INTEGER REFERENCES frames,      -- innermost: the allocator's caller
    allocator TEXT,                          -- malloc, new, mmap, ...
    blocks INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    peak_bytes INTEGER NOT NULL,             -- the most that was live at once
    min_size INTEGER,
    max_size INTEGER,
    size_gcd INTEGER                         -- divides the size of every block
);
