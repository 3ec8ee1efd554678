#include "collector/source/event.h"

struct traits event_traits(const struct event *event)
{
	enum source_kind kind = event->source;
	return (struct traits){
		.measures_time = kind == SOURCE_TIMER,
		.counts_accesses = kind == SOURCE_PEBS || kind == SOURCE_WATCH,
		.counts_faults = kind == SOURCE_FAULTS,
		.counts_exactly = kind == SOURCE_FAULTS || kind == SOURCE_WATCH,
		.sees_writes = kind == SOURCE_TIMER || kind == SOURCE_WATCH || kind == SOURCE_IBS ||
			       event->op == OP_STORE,
		.watches_range = kind == SOURCE_WATCH,
		.needs_recovery = kind == SOURCE_TIMER || kind == SOURCE_WATCH,
	};
}

const char *source_kind_name(enum source_kind kind)
{
	static const char *const names[] = {
		[SOURCE_OTHER] = "other", [SOURCE_PEBS] = "pebs",     [SOURCE_IBS] = "ibs",
		[SOURCE_TIMER] = "timer", [SOURCE_FAULTS] = "faults", [SOURCE_WATCH] = "watch",
	};
	return names[kind];
}
