/*
 * Corrects an address space from /proc. The kernel reports neither munmap nor mremap, and records
 * can be lost. /proc is read later than the samples being resolved, so where it contradicts us the
 * time between is left unknown.
 */
#pragma once

#include "collector/process/space.h"

struct refresh {
	const struct proc_maps *maps;
	pid_t tid;
	uint64_t sample_ns; /* how far the records have been applied */
	uint64_t read_ns;   /* when `maps` was read; the upcoming changes are complete up to then */
	bool records_lost;
};

MUST_CHECK struct error *refresh_apply(struct space *space, const struct refresh *refresh);
