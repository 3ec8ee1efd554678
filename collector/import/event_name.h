/* Names for the events of a file that has none: one that is old, or was never finished. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>

/* A spelling that `perf record -e` accepts, where one is known. `pmu` may be NULL. */
void event_name_from_attr(char *name, size_t size, const struct perf_event_attr *attr,
			  const char *pmu);
