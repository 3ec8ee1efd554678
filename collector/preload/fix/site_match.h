/* Whether an allocation is the target's. Most others are told by their first frame or two. */
#pragma once

#include <stdbool.h>

#include "collector/preload/unwind.h"

/* False if there is no memory for its tables. */
bool site_match_start(void);
bool site_matches(const struct entry_frame *entry, size_t size);
