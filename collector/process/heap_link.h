/* Answers the heap tracker's questions about code, and applies what it tells of mappings and
 * threads. */
#pragma once

#include "collector/heap/heap.h"
#include "collector/process/tasks.h"

/* Before the program runs. `tasks` must outlive the heap's last use. */
MUST_CHECK struct error *heap_link_connect(struct heap *heap, struct tasks *tasks);
