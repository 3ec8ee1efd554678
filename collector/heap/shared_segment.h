/* Memory to share with the preloaded library. It has no name and needs no descriptor. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Zeroed and attached; shmdt releases it. */
MUST_CHECK struct error *shared_segment_create(size_t size, void **memory, int *id);
