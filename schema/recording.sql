-- What the collector writes. These tables are private: scripts use the views in views.sql.
--
-- Unknown is NULL. 64-bit values are stored as signed integers with the same bits. Times are
-- nanoseconds since recordings.start_ns. Every id column names its table with REFERENCES, which is
-- how `merge` knows what to renumber.

-- One row for each run of `record` or `import`.
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY,
    mode TEXT NOT NULL,                      -- launch, attach or import
    command TEXT,
    host TEXT,
    kernel TEXT,
    arch TEXT,
    cpu_model TEXT,
    page_size INTEGER,
    source TEXT,                             -- pebs, ibs, timer, faults, watch or other
    source_reason TEXT,                      -- why `auto` chose it
    started_at INTEGER,                      -- seconds since 1970
    start_ns INTEGER,                        -- the sampling clock's reading at the start
    duration_ns INTEGER,
    samples INTEGER NOT NULL DEFAULT 0,
    lost INTEGER NOT NULL DEFAULT 0,         -- samples that the kernel dropped
    lost_other INTEGER NOT NULL DEFAULT 0,   -- dropped mapping, task and first-touch records
    throttled INTEGER NOT NULL DEFAULT 0,    -- episodes
    not_memory INTEGER NOT NULL DEFAULT 0,   -- live IBS ops that were no access
    cpu_ns INTEGER,                          -- CPU time of all tasks, kernel time included
    unsampled_cpu_ns INTEGER,                -- the part of it spent in tasks without a sample
    complete INTEGER NOT NULL DEFAULT 0,
    slice_ns INTEGER,                        -- the width of a time slice; NULL until the rollups
                                             -- are written, which is done last
    analysed INTEGER NOT NULL DEFAULT 0,     -- the tables of names.sql are filled
    tlb_entries INTEGER,                     -- for 4 KiB pages, in the last-level data TLB
    huge_pages TEXT,                         -- transparent ones: always, madvise or never
    page_faults INTEGER,                     -- minor ones, of all tasks
    repeated_faults INTEGER,                 -- those that took no process to a new peak of memory
    numa_balancing INTEGER,                  -- the kernel was moving pages to their users' nodes
    machine_moved_pages INTEGER              -- base pages that it moved so, in any process
);

-- Where a recording's CPU time went. The parts add up to all that was measured, which is only the
-- sampled time if `kernel` has no row.
CREATE TABLE time_parts (
    recording_id INTEGER NOT NULL REFERENCES recordings,
    part TEXT NOT NULL,                      -- data, compute, spin, kernel or unknown
    samples INTEGER NOT NULL,                -- of a timer, which need not be in sample_rows
    cpu_ns INTEGER NOT NULL,
    PRIMARY KEY (recording_id, part)
) WITHOUT ROWID;

-- What the reader should know about how the recording went, one sentence a row.
CREATE TABLE recording_notes (
    recording_id INTEGER NOT NULL REFERENCES recordings,
    note TEXT NOT NULL
);

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    name TEXT,
    source TEXT NOT NULL,
    first_touch INTEGER NOT NULL,            -- faults gathered beside the source: not samples
    period INTEGER,                          -- the fixed period, if it has one
    frequency_hz INTEGER,                    -- else the rate asked for
    weight_kind TEXT,                        -- what weight measures; unlike kinds do not add up
    -- The source's traits. Queries ask these; `source` is only for showing to people.
    measures_time INTEGER NOT NULL DEFAULT 0,    -- the period is nanoseconds of CPU time
    counts_accesses INTEGER NOT NULL DEFAULT 0,  -- or a number of loads or stores
    counts_faults INTEGER NOT NULL DEFAULT 0,    -- or of page faults, which show only first uses
    counts_exactly INTEGER NOT NULL DEFAULT 0,   -- at a period of 1, it misses nothing
    sees_writes INTEGER NOT NULL DEFAULT 0,      -- it samples stores, so finding none is evidence
    watches_range INTEGER NOT NULL DEFAULT 0,    -- it sees only the addresses that the user chose
    needs_recovery INTEGER NOT NULL DEFAULT 0,   -- the access was worked out from the code
    -- What it achieved. These are written at the end, and the last two only by `record`.
    delivered INTEGER,                       -- samples, also those that were not stored
    cpu_ns INTEGER,                          -- that the tasks spent on its CPUs; NULL if CPU-wide
    running_share REAL                       -- of that time, in which it had a counter
);

-- The recording machine's topology.
CREATE TABLE node_rows (
    recording_id INTEGER NOT NULL REFERENCES recordings,
    node INTEGER NOT NULL,
    cpus TEXT,                               -- as "0-3,8"; NULL for a node without CPUs
    memory_bytes INTEGER,
    least_free_bytes INTEGER,                -- at any look during the recording
    reserved_bytes INTEGER,                  -- with no more than this free, pages go elsewhere
    was_full INTEGER,                        -- it came down to about that
    PRIMARY KEY (recording_id, node)
) WITHOUT ROWID;

-- The levels of data or unified cache that one of its CPUs has.
CREATE TABLE cache_rows (
    recording_id INTEGER NOT NULL REFERENCES recordings,
    level INTEGER NOT NULL,
    bytes INTEGER,
    ways INTEGER,
    sets INTEGER,
    cpus INTEGER,                            -- how many share one such cache
    PRIMARY KEY (recording_id, level)
) WITHOUT ROWID;

CREATE TABLE node_distances (
    recording_id INTEGER NOT NULL REFERENCES recordings,
    from_node INTEGER NOT NULL,
    to_node INTEGER NOT NULL,
    distance INTEGER NOT NULL,
    PRIMARY KEY (recording_id, from_node, to_node)
) WITHOUT ROWID;

-- A mapped file, or a pseudo-file such as [vdso], with what is needed to recognise it later.
CREATE TABLE modules (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    path TEXT NOT NULL,                      -- as the process saw it
    build_id TEXT,                           -- lower-case hex
    inode INTEGER,
    size INTEGER,                            -- size and mtime_ns: only if the collector opened it
    mtime_ns INTEGER
);

-- What stands in for a module's file on another machine, or recognises it without a build id.
CREATE TABLE module_contents (
    module_id INTEGER PRIMARY KEY REFERENCES modules,
    size INTEGER NOT NULL,
    checksum INTEGER,                        -- CRC-32 of the whole file
    image TEXT                               -- of the vdso, which is in no file: its bytes in hex
);

-- The functions that `record --wrapper` named.
CREATE TABLE wrappers (
    recording_id INTEGER NOT NULL REFERENCES recordings,
    function TEXT NOT NULL
);

-- One address space: a process from its fork or exec to its next exec or exit.
CREATE TABLE spaces (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    pid INTEGER,
    program_id INTEGER REFERENCES modules    -- the executable; NULL if unknown
);

-- What tells a sampled process from others of its program, when it was last looked at.
CREATE TABLE titles (
    space_id INTEGER PRIMARY KEY REFERENCES spaces,
    title TEXT,                              -- as ps shows it
    cgroup TEXT,
    inner_pid INTEGER                        -- in its own pid namespace, if it has one
);

-- Every task seen, sampled or not; where whole CPUs or single threads were sampled, only those of
-- sampled processes. A reused tid is a new row.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    pid INTEGER,
    tid INTEGER,
    comm TEXT,                               -- its last name
    parent_tid INTEGER,
    born_ns INTEGER,                         -- NULL if it was there before the start
    died_ns INTEGER,                         -- NULL if it outlived the recording
    samples INTEGER NOT NULL DEFAULT 0,
    is_left_out INTEGER                      -- only other threads were to be sampled
);

-- Where a task was allowed to run and to get memory, when it was last looked at.
CREATE TABLE task_settings (
    task_id INTEGER PRIMARY KEY REFERENCES tasks,
    cpus TEXT,                               -- its affinity, as "0-3,8"
    memory_nodes TEXT,                       -- those of its cpuset
    memory_policy TEXT,                      -- as numa_maps spells it: "interleave:0-1"
    moved_pages INTEGER,                     -- by balancing, for this task, since its birth
    moved_before INTEGER                     -- the part of that from before the recording
);

-- A stretch of a task's life under one name and in one address space.
CREATE TABLE phases (
    id INTEGER PRIMARY KEY,
    task_id INTEGER NOT NULL REFERENCES tasks,
    space_id INTEGER NOT NULL REFERENCES spaces,
    comm TEXT
);

CREATE TABLE instructions (
    id INTEGER PRIMARY KEY,
    ip INTEGER NOT NULL,
    module_id INTEGER REFERENCES modules,
    offset INTEGER,                          -- in the module's file
    role TEXT NOT NULL,                      -- access: it made the sampled access
                                             -- sampled: the sample's IP, which may have made none
                                             -- return: a return address in a stack
    width INTEGER,                           -- bytes accessed
    writes_back INTEGER,                     -- a load whose block stores to the same address
    index_lost INTEGER                       -- its samples have the address of an array's first
                                             -- element, not of the one that was accessed
);

-- A number with which the loop around an instruction advances or limits an address, and which a
-- register held in nearly all of the timer's samples there. Register -1 stands for the greatest
-- distance that they saw between the loop's counter and its limit.
CREATE TABLE steps (
    instruction_id INTEGER NOT NULL REFERENCES instructions,
    register INTEGER NOT NULL,               -- as instructions encode it: rax is 0, rcx 1
    value INTEGER NOT NULL,
    PRIMARY KEY (instruction_id, register)
) WITHOUT ROWID;

-- The functions that only the recording machine could name: by a process's perf map, or by the
-- kernel's symbols. Generated code has no module, and one address has separate instructions for
-- each process and function.
CREATE TABLE jit_names (
    instruction_id INTEGER PRIMARY KEY REFERENCES instructions,
    function TEXT NOT NULL
);

-- Stacks, as a tree: a frame stands for the chain from itself out to the outermost caller.
CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    caller_id INTEGER REFERENCES frames,
    instruction_id INTEGER NOT NULL REFERENCES instructions
);

-- What a set of regions has in common, and so the unit that the analyzer names. A sample's offset
-- counts from a point that the kind defines:
--   image   a loaded ELF file, .bss included: from where file offset 0 would lie if the whole file
--           were mapped like the executable mapping at text_offset. Adding that segment's
--           (address - offset) gives the ELF address, so recording needs no copy of the file.
--   tls     a module's thread-local block, in any thread: from its start
--   file    any other mapped file, or shared memory: the file offset
--   stack   one thread's stack: from its top, so negative
--   brk     the heap that brk grows, outside any known block: from its start
--   anon    one anonymous mapping: from its start
--   guarded the same, in an import, with a guard below it: it may be a thread's stack
--   kernel  a global of the kernel, if it has a name: from its start. Else the address itself.
--   block   the heap blocks of one allocation stack (heap.sql): from each block's start
--   range   ranges that the program named with loadstone.h: from each one's start
CREATE TABLE origins (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    kind TEXT NOT NULL,
    module_id INTEGER REFERENCES modules,    -- image, tls, file
    text_offset INTEGER,                     -- image
    task_id INTEGER REFERENCES tasks,        -- stack
    name TEXT,                               -- range; others, if they have one and no module
    type_name TEXT,                          -- range
    shared INTEGER NOT NULL                  -- one offset is the same memory in every process
);

-- A mapping or a block that a sample hit. A sample's address is base + offset.
CREATE TABLE regions (
    id INTEGER PRIMARY KEY,
    origin_id INTEGER NOT NULL REFERENCES origins,
    space_id INTEGER REFERENCES spaces,
    base INTEGER NOT NULL,
    size INTEGER,
    born_ns INTEGER,
    died_ns INTEGER
);

-- The distinct combinations of a sample's attributes that take few values.
CREATE TABLE accesses (
    id INTEGER PRIMARY KEY,
    event_id INTEGER NOT NULL REFERENCES events,
    op TEXT,                                 -- load, store or update
    level TEXT,
    hitm INTEGER,
    tlb_miss INTEGER,
    locked INTEGER,
    data_src INTEGER,
    addr_quality TEXT,                       -- exact, derived or nearby; NULL without an address
    cpu_node INTEGER,
    mem_node INTEGER,
    node_gap TEXT,                           -- why an address has no mem_node
    part TEXT,                               -- by a timer: data, compute, spin or kernel
    page_size INTEGER,                       -- of the page at the address
    refault TEXT                             -- why a page fault placed no page:
                                             -- repeat: another process or an earlier fault had
                                             -- hint: automatic NUMA balancing had taken it away
                                             -- move: a hint fault after which it had another node
                                             -- return: a move to the node that it had last left
);

-- One row a sample or first touch, written once, in time order except for late arrivals.
CREATE TABLE sample_rows (
    id INTEGER PRIMARY KEY,
    time_ns INTEGER,
    phase_id INTEGER NOT NULL REFERENCES phases,
    cpu INTEGER,
    access_id INTEGER NOT NULL REFERENCES accesses,
    instruction_id INTEGER REFERENCES instructions,
    region_id INTEGER REFERENCES regions,
    offset INTEGER,                          -- without a region, the address itself
    phys_addr INTEGER,
    period INTEGER,                          -- NULL when it is the event's
    weight INTEGER,
    weight2 INTEGER,
    frame_id INTEGER REFERENCES frames       -- with -g: the callers
);

-- The page fault that placed a sample's page, where that was seen.
CREATE TABLE touch_links (
    sample_id INTEGER PRIMARY KEY REFERENCES sample_rows,
    touch_id INTEGER NOT NULL REFERENCES sample_rows
);

-- The resident memory of large origins, in all processes together. The rows of one origin and part
-- are of one time: the last at which it was about as large as it ever was.
CREATE TABLE resident_rows (
    origin_id INTEGER NOT NULL REFERENCES origins,
    part INTEGER NOT NULL,                   -- where an image's large variable starts; else -1
    lo INTEGER NOT NULL,                     -- the bytes lie at offsets lo <= x < hi
    hi INTEGER NOT NULL,                     -- both are 0 for small blocks
    node INTEGER,
    policy TEXT,                             -- as in task_settings
    bytes INTEGER NOT NULL,
    huge_bytes INTEGER,
    is_estimate INTEGER NOT NULL,            -- only some of the pages were asked about
    time_ns INTEGER,
    shifted_bytes INTEGER NOT NULL           -- its share of what changed node up to that time
);
CREATE INDEX residents_by_origin ON resident_rows (origin_id, part);
