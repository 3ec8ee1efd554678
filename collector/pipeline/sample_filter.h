/* Which samples are dropped: repeats, and those outside what the user asked for. */
#pragma once

#include "collector/pipeline/known_events.h"
#include "collector/process/side_band.h"

/* Zeroed, it asks for every sample. */
struct sample_filter {
	bool paused;	      /* keep only those inside a region of interest; needs a heap */
	bool memory_only;     /* of a source that samples any instruction, only count the others */
	uint64_t stop_after;  /* samples; 0 for no limit */
	const pid_list *tids; /* keep only these threads' samples; NULL for any */
	/* If set, keep only the samples of a cgroup's members. It may leave the answer alone. */
	void (*ask_member)(const void *context, pid_t pid, bool *is_member);
	const void *context;
};

static inline bool sample_filter_has_enough(const struct sample_filter *filter, uint64_t samples)
{
	return filter->stop_after && samples >= filter->stop_after;
}

/* What can be judged before the sample is decoded. Remembers it in `task`, to know its repeats. */
MUST_CHECK struct error *sample_filter_check(const struct sample_filter *filter,
					     const struct side_band *band,
					     const struct known_event *known, struct task *task,
					     const struct perf_record *record, bool *unwanted);
