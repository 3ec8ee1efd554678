/* Joins the heap tracker to the address spaces: it asks about code, and tells of munmap. */
#pragma once

#include "collector/heap/heap.h"
#include "collector/process/tasks.h"

/* Before the program runs. `tasks` must outlive the heap's last use. */
MUST_CHECK struct error *heap_link_connect(struct heap *heap, struct tasks *tasks);
