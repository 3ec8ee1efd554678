/* A plot's axis: equal steps that start at round values, with their labels. */
#pragma once

#include <stdint.h>

#include "analyzer/query/auto_json.h"

enum axis_kind {
	AXIS_TIMES,
	AXIS_OFFSETS,
	AXIS_ADDRESSES,
};

/* Values from `start` on, in `count` steps. The arithmetic is unsigned, so any range will do. */
struct plot_axis {
	enum axis_kind kind;
	int64_t start;
	uint64_t step;
	size_t count;
};

/* From `first` to `last` inclusive, in at most `most` steps, which is at least 3. */
struct plot_axis axis_over(enum axis_kind kind, int64_t first, int64_t last, size_t most);
/* The step that holds the value, or else the nearest. */
size_t axis_index(const struct plot_axis *axis, int64_t value);
/*
 * { start, step, size: the step as text, labels: where each step starts, ticks: the few steps to
 * label }. No two labels are alike. NULL when memory ran out.
 */
json_t *json_of_axis(const struct plot_axis *axis);
