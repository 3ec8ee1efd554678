-- Sums over sample_rows that the writer keeps as it inserts. A recording has them, whole, if its
-- slice_ns is set. A key can stand in several rows, because the writer's memory is bounded.

CREATE TABLE rollups (
    phase_id INTEGER NOT NULL REFERENCES phases,
    access_id INTEGER NOT NULL REFERENCES accesses,
    instruction_id INTEGER REFERENCES instructions,
    origin_id INTEGER REFERENCES origins,
    samples INTEGER NOT NULL,
    period INTEGER NOT NULL,                 -- the sum of periods; an unknown one counts as 1
    latency REAL NOT NULL,                   -- the sum of period x weight
    -- Every offset is min_offset + k x stride, so if an element's size divides the stride, all the
    -- samples hit one field, however large the array. The stride of a single offset is 0.
    min_offset INTEGER,
    max_offset INTEGER,
    stride INTEGER,
    first_ns INTEGER,
    last_ns INTEGER,
    -- Where to look when the sums do not settle a name.
    first_row INTEGER REFERENCES sample_rows,
    last_row INTEGER REFERENCES sample_rows
);

-- The same over all threads, and so far fewer: what naming reads wherever it can.
CREATE TABLE use_rollups (
    access_id INTEGER NOT NULL REFERENCES accesses,
    instruction_id INTEGER REFERENCES instructions,
    origin_id INTEGER REFERENCES origins,
    samples INTEGER NOT NULL,
    min_offset INTEGER,
    max_offset INTEGER,
    stride INTEGER
);

-- Slice n starts at n x recordings.slice_ns. A recording has at most 256 slices.
CREATE TABLE slice_rollups (
    event_id INTEGER NOT NULL REFERENCES events,
    origin_id INTEGER REFERENCES origins,
    slice INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    period INTEGER NOT NULL,
    latency REAL NOT NULL,
    first_row INTEGER REFERENCES sample_rows,
    last_row INTEGER REFERENCES sample_rows
);
