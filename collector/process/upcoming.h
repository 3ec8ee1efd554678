/*
 * Changes to address spaces that have been read from the rings but not applied yet. /proc and
 * move_pages show a process as it is now; these say where that differs from a sample's time.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/map.h"
#include "collector/perf/perf_record.h"

struct upcoming {
	struct map processes;
};

void upcoming_init(struct upcoming *upcoming);
void upcoming_clear(struct upcoming *upcoming);
/* Notes an MMAP or an exec, and ignores other records. */
MUST_CHECK struct error *upcoming_add(struct upcoming *upcoming, const struct perf_record *record);
/* Forgets the changes up to this time. */
void upcoming_advance(struct upcoming *upcoming, uint64_t time_ns);

enum upcoming_change {
	UPCOMING_NOTHING,
	UPCOMING_GROWTH, /* anonymous memory that takes in the range and more, as merging does */
	UPCOMING_REPLACEMENT,
	UPCOMING_EXEC,
};

/* The most that happens to a range after `time_ns`. */
enum upcoming_change upcoming_change(const struct upcoming *upcoming, pid_t pid, uint64_t time_ns,
				     uint64_t start, uint64_t end);
