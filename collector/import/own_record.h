/* The records in which perf sends parts of its header, above all in the pipe form. */
#pragma once

#include "collector/import/header.h"
#include "collector/import/stream.h"

/* Ignores the types that say nothing of use. A damaged record leaves piece->bytes failed. */
MUST_CHECK struct error *own_record_read(struct header *header, struct stream_piece *piece);
