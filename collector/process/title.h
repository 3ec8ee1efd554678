/* Stores what tells a sampled process from others: its title, its cgroup and its inner pid. */
#pragma once

#include "collector/process/sighting.h"

/* For each sample. A process may set its title at any time, so it is read at growing intervals. */
MUST_CHECK struct error *title_look(const struct sighting *seen);
