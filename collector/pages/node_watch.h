/* What happens to this machine's nodes during a recording: how full they get, and balancing. */
#pragma once

#include "collector/pages/topology.h"

/* Starts zeroed. */
struct node_watch {
	const struct topology *topology;
	int64_t balancing;    /* kernel.numa_balancing; -1 if unknown */
	int64_t moved_before; /* pages, by balancing on the whole machine; -1 if unknown */
	bool has_reserves;
};

void node_watch_start(struct node_watch *watch, const struct topology *topology);
/* Whether the kernel takes pages away from programs, and moves them to those who fault on them. */
bool node_watch_is_balanced(const struct node_watch *watch);
/* Brings the recording's and its nodes' rows up to date. */
MUST_CHECK struct error *node_watch_store(struct node_watch *watch, struct writer *writer);
