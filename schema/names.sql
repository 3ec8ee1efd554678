-- What the analyzer writes. All of it can be made again from the recording and the binaries.

-- What stood between a module and its names, with the fix.
CREATE TABLE name_notes (
    module_id INTEGER REFERENCES modules,
    note TEXT NOT NULL
);

CREATE TABLE types (
    id INTEGER PRIMARY KEY,
    identity TEXT NOT NULL,                  -- equal for equal layouts, in any module or capture
    name TEXT NOT NULL,
    size INTEGER,
    alignment INTEGER,
    language TEXT,                           -- c, c++, rust, go or fortran
    is_own INTEGER,                          -- a struct, class or union that the user can edit
    is_partial INTEGER                       -- bytes that no field covers may still be in use
);

-- The leaf members of a type, flattened. An array member is one row for each leaf of its element.
CREATE TABLE field_rows (
    id INTEGER PRIMARY KEY,
    type_id INTEGER NOT NULL REFERENCES types,
    name TEXT NOT NULL,                      -- hdr.flags
    type_name TEXT,
    offset INTEGER NOT NULL,
    size INTEGER NOT NULL,
    bit_offset INTEGER,                      -- bit fields: from `offset`
    bit_size INTEGER,
    -- The outermost member that holds it, which is what a programmer can move.
    member TEXT NOT NULL,
    member_type_name TEXT,
    member_offset INTEGER NOT NULL,
    member_size INTEGER NOT NULL,
    member_alignment INTEGER,
    movable INTEGER NOT NULL,                -- 0 for base classes, vtable pointers, flexible arrays
    in_union INTEGER                         -- it lies inside another row: see union_members
);
CREATE INDEX fields_by_type ON field_rows (type_id, offset);

-- Offset x of an element is in a field if lo <= x < hi and (x - lo) % stride < width. Of several
-- such rows the one with the largest lo holds.
CREATE TABLE field_ranges (
    type_id INTEGER NOT NULL REFERENCES types,
    lo INTEGER NOT NULL,
    hi INTEGER NOT NULL,
    stride INTEGER NOT NULL,
    width INTEGER NOT NULL,
    field_id INTEGER NOT NULL REFERENCES field_rows,
    PRIMARY KEY (type_id, lo)
) WITHOUT ROWID;

-- In the most sampled types: the sampled members that are arrays, or structs of the user's own.
-- They may lie within the library's wrappers. An inner type has such rows in turn.
CREATE TABLE inner_parts (
    identity TEXT NOT NULL,
    type_id INTEGER NOT NULL REFERENCES types,
    member TEXT,                             -- the outermost that holds it; NULL for a base class
    offset INTEGER NOT NULL,
    size INTEGER,                            -- NULL for a flexible array
    element_size INTEGER,                    -- of an array
    bounds TEXT,                             -- of an array: 0:3,0:7. An upper one may be missing.
    inner_type_id INTEGER REFERENCES types   -- its own, or its element's, if the user can edit that
);

-- How the source declares those types, where it was at hand and understood.
CREATE TABLE declarations (
    identity TEXT NOT NULL,
    type_id INTEGER NOT NULL REFERENCES types,
    head TEXT,                               -- up to the members; NULL if it has more than data
    name_at INTEGER,                         -- C and C++: bytes of the head, through its keyword
    tail TEXT,
    keeps_order INTEGER NOT NULL,            -- another order would break it or change its meaning
    has_branches INTEGER NOT NULL            -- the preprocessor chose among its members
);

CREATE TABLE declared_members (
    identity TEXT NOT NULL,
    type_id INTEGER NOT NULL REFERENCES types,
    position INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    size INTEGER,
    is_bit_field INTEGER NOT NULL,
    access TEXT,                             -- "private:", where it has to be said
    comment TEXT,                            -- the lines above it
    text TEXT                                -- declares this member alone
);

CREATE TABLE object_rows (
    id INTEGER PRIMARY KEY,
    identity TEXT NOT NULL,                  -- equal for one object of one build, in any capture
    kind TEXT NOT NULL,                      -- global, heap, stack, tls, file, anon or kernel
    name TEXT NOT NULL,
    variable TEXT,                           -- its name in the source, where that is known
    module TEXT,
    function TEXT,                           -- where it is allocated or declared
    file TEXT,
    line INTEGER,
    size INTEGER,                            -- bytes; for a heap site, the peak of live bytes
    blocks INTEGER,                          -- heap sites: all that were allocated
    bytes INTEGER,
    frame_id INTEGER REFERENCES frames,      -- heap sites: the most sampled allocation stack
    type_id INTEGER REFERENCES types,        -- of one element; of several, the most sampled
    type_source TEXT,                        -- declared or inferred
    type_confidence REAL,                    -- 0 to 1
    element_size INTEGER,                    -- offsets fold by it; NULL if they do not fold
    -- Its samples' other types, than those of its spans, are only those of members.
    has_member_types INTEGER,
    source_text TEXT,                        -- heap sites without a variable: their line of source
    stacks INTEGER,                          -- heap sites: how many stacks allocate it
    processes INTEGER,                       -- if it is the like memory of several
    distinction TEXT,                        -- what tells it from its namesakes, if it has any
    bounds TEXT                              -- as in inner_parts; Fortran's may be expressions
);

-- Offsets lo <= x < hi of an origin belong to an object that starts at offset `base`.
CREATE TABLE spans (
    origin_id INTEGER NOT NULL REFERENCES origins,
    lo INTEGER NOT NULL,
    hi INTEGER NOT NULL,
    base INTEGER,
    object_id INTEGER NOT NULL REFERENCES object_rows,
    -- One line can allocate several types, such as a hash table's nodes and its buckets.
    type_id INTEGER REFERENCES types,
    element_size INTEGER,
    typed_bytes INTEGER,                     -- the type ends here and other data follows
    type_start INTEGER,                      -- it starts here, after a header; NULL for 0
    PRIMARY KEY (origin_id, lo)
) WITHOUT ROWID;

-- Memory that holds many things side by side: an instruction's samples there are of one object,
-- whatever their span says.
CREATE TABLE instruction_parts (
    origin_id INTEGER NOT NULL REFERENCES origins,
    instruction_id INTEGER NOT NULL REFERENCES instructions,
    object_id INTEGER NOT NULL REFERENCES object_rows,
    PRIMARY KEY (origin_id, instruction_id)
) WITHOUT ROWID;

-- The same for a stack's blocks of one size.
CREATE TABLE size_parts (
    origin_id INTEGER NOT NULL REFERENCES origins,
    size INTEGER NOT NULL,
    object_id INTEGER NOT NULL REFERENCES object_rows,
    PRIMARY KEY (origin_id, size)
) WITHOUT ROWID;

-- resident_rows, divided among the large objects. A key can stand in several rows.
CREATE TABLE placement_rows (
    object_id INTEGER NOT NULL REFERENCES object_rows,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    node INTEGER,
    policy TEXT,
    bytes INTEGER NOT NULL,
    huge_bytes INTEGER,
    is_estimate INTEGER NOT NULL,
    time_ns INTEGER,
    shifted_bytes INTEGER NOT NULL
);

CREATE TABLE instruction_names (
    instruction_id INTEGER PRIMARY KEY REFERENCES instructions,
    function TEXT,                           -- the innermost, inlined or not
    file TEXT,
    line INTEGER,
    -- What the instruction alone says of the data. An address can override it.
    type_id INTEGER REFERENCES types,
    field_id INTEGER REFERENCES field_rows,
    -- The innermost of its functions that is outside the standard and system libraries.
    own_function TEXT,
    own_file TEXT,
    own_line INTEGER,
    in_library INTEGER NOT NULL,             -- there is none
    language TEXT                            -- as in types: of that function, or else the innermost
);

-- An address tells only the union. Where a sample has that field, its instruction may tell more.
CREATE TABLE union_members (
    instruction_id INTEGER NOT NULL REFERENCES instructions,
    union_id INTEGER NOT NULL REFERENCES field_rows,
    field_id INTEGER NOT NULL REFERENCES field_rows,
    PRIMARY KEY (instruction_id, union_id)
) WITHOUT ROWID;

-- The functions that an instruction's function was inlined into, from depth 1 outwards.
CREATE TABLE inlined_callers (
    instruction_id INTEGER NOT NULL REFERENCES instructions,
    depth INTEGER NOT NULL,
    function TEXT,
    file TEXT,
    line INTEGER,
    PRIMARY KEY (instruction_id, depth)
) WITHOUT ROWID;

-- A loop of a hot function; or the function itself, for addresses that only its callers change.
CREATE TABLE loops (
    id INTEGER PRIMARY KEY,
    is_loop INTEGER NOT NULL,
    function TEXT,
    file TEXT,
    line INTEGER,
    instructions INTEGER NOT NULL,
    is_leaf INTEGER NOT NULL,                -- it has no calls or inner loops
    searches INTEGER NOT NULL,               -- what it finds in memory can end it
    prefetches INTEGER NOT NULL
);

-- The innermost loop of each sampled instruction, whether or not that made an access.
CREATE TABLE loop_steps (
    instruction_id INTEGER PRIMARY KEY REFERENCES instructions,
    loop_id INTEGER NOT NULL REFERENCES loops
);

-- One loop's accesses to one object that move in the same way. Sizes are bytes.
CREATE TABLE walks (
    id INTEGER PRIMARY KEY,
    loop_id INTEGER REFERENCES loops,        -- NULL for all the code that was not read
    object_id INTEGER NOT NULL REFERENCES object_rows,
    type_id INTEGER REFERENCES types,
    pattern TEXT,                            -- sequential, stride, random, chase or fixed
    direction INTEGER,                       -- 1 or -1
    stride INTEGER,
    used_bytes INTEGER,                      -- of each stride
    strides_in_lap INTEGER,                  -- more than 1 if it is unrolled or vectorised
    spacing INTEGER,                         -- divides the distance between any two of its samples
    laps INTEGER,                            -- how many strides it takes before it starts again
    lap_bytes INTEGER,                       -- that it fetches in a lap
    laps_to_reuse INTEGER,                   -- strides until it comes back for a line's next bytes
    reuser_id INTEGER REFERENCES loops,      -- the loop that brings it back
    is_crosswise INTEGER NOT NULL,           -- another access would suffer if the two were swapped
    follows_pointers INTEGER NOT NULL,       -- it is a chase, and not one by index
    is_repeated INTEGER NOT NULL,            -- it uses each place many times in a row
    is_ordered INTEGER,                      -- its samples follow each other through the memory
    is_scattered INTEGER NOT NULL,           -- they do not, though a scan of so much would
    working_set INTEGER,                     -- the pages in use, with the 95% interval
    working_set_low INTEGER,
    working_set_high INTEGER,
    line_set INTEGER,                        -- what a cache has to hold of those at one time
    object_line_set INTEGER,                 -- the same for all the object's samples
    width INTEGER,                           -- of its busiest access
    misalignment INTEGER                     -- by which nearly all miss a multiple of that
);

CREATE TABLE walk_steps (
    instruction_id INTEGER NOT NULL REFERENCES instructions,
    object_id INTEGER NOT NULL REFERENCES object_rows,
    walk_id INTEGER NOT NULL REFERENCES walks,
    straddling REAL NOT NULL,                -- the part of the samples that lie in two cache lines
    PRIMARY KEY (instruction_id, object_id)
) WITHOUT ROWID;

-- The fields that a walk's loop touches, sampled or not.
CREATE TABLE walk_fields (
    walk_id INTEGER NOT NULL REFERENCES walks,
    field_id INTEGER NOT NULL REFERENCES field_rows,
    PRIMARY KEY (walk_id, field_id)
) WITHOUT ROWID;

-- What the samples of one instruction in one origin hit, if that is the same for all of them.
CREATE TABLE use_names (
    instruction_id INTEGER NOT NULL REFERENCES instructions,
    origin_id INTEGER NOT NULL REFERENCES origins,
    object_id INTEGER REFERENCES object_rows,
    type_id INTEGER REFERENCES types,
    field_id INTEGER REFERENCES field_rows,
    base INTEGER,                            -- the offset in the origin at which the object starts
    object_offset INTEGER,                   -- in its place, for a local variable, which moves
    PRIMARY KEY (instruction_id, origin_id)
) WITHOUT ROWID;

-- What each of the other samples hit, if anything is known.
CREATE TABLE row_names (
    sample_id INTEGER PRIMARY KEY REFERENCES sample_rows,
    object_id INTEGER REFERENCES object_rows,
    type_id INTEGER REFERENCES types,
    field_id INTEGER REFERENCES field_rows,
    object_offset INTEGER
);

-- The rollups under their names: what reports read. They equal named_rows, grouped,
-- though a key can stand in several rows.
CREATE TABLE facts (
    phase_id INTEGER NOT NULL REFERENCES phases,
    access_id INTEGER NOT NULL REFERENCES accesses,
    instruction_id INTEGER REFERENCES instructions,
    object_id INTEGER REFERENCES object_rows,
    type_id INTEGER REFERENCES types,
    field_id INTEGER REFERENCES field_rows,
    samples INTEGER NOT NULL,
    period INTEGER NOT NULL,
    latency REAL NOT NULL,
    min_offset INTEGER,                      -- offsets are within the object
    max_offset INTEGER,
    stride INTEGER,
    first_ns INTEGER,
    last_ns INTEGER
);
CREATE INDEX facts_by_object ON facts (object_id);

CREATE TABLE slice_facts (
    event_id INTEGER NOT NULL REFERENCES events,
    object_id INTEGER REFERENCES object_rows,
    start_ns INTEGER NOT NULL,
    width_ns INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    period INTEGER NOT NULL,
    latency REAL NOT NULL
);
