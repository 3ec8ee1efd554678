/* What the user should know about how heap tracking went. */
#pragma once

#include "collector/heap/processes.h"

/* Writes the row of heap_runs. */
MUST_CHECK struct error *heap_notes_store_totals(const struct processes *processes);
MUST_CHECK struct error *heap_notes_add(const struct processes *processes, struct notes *notes);
