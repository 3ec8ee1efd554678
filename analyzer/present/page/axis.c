#include "analyzer/present/page/axis.h"

#include <inttypes.h>
#include <stdbool.h>

#include "analyzer/query/units.h"
#include "base/number.h"

enum {
	LEAST_STEP_NS = 1000,
	LEAST_STEP_BYTES = 4,
	MOST_TICKS = 6,
};

/* Bytes go by 1, 2, 4, 8, and times by 1, 2, 5, 10. */
static uint64_t next_round(enum axis_kind kind, uint64_t number)
{
	uint64_t digit = number;
	while (digit >= 10)
		digit /= 10;
	return kind == AXIS_TIMES && digit == 2 ? number / 2 * 5 : number * 2;
}

struct plot_axis axis_over(enum axis_kind kind, int64_t first, int64_t last, size_t most)
{
	bool is_time = kind == AXIS_TIMES;
	first = is_time ? MAX(first, 0) : first;
	struct plot_axis axis = { kind, .step = is_time ? LEAST_STEP_NS : LEAST_STEP_BYTES };
	for (;; axis.step = next_round(kind, axis.step)) {
		uint64_t start = (uint64_t)first - (uint64_t)first % axis.step;
		axis.start = (int64_t)start;
		axis.count = ((uint64_t)MAX(first, last) - start) / axis.step + 1;
		if (axis.count <= most)
			break;
	}
	/* Else the samples of one instant would be stretched across the plot. */
	if (is_time)
		axis.count = MAX(axis.count, most / 3);
	return axis;
}

size_t axis_index(const struct plot_axis *axis, int64_t value)
{
	uint64_t distance = (uint64_t)MAX(value, axis->start) - (uint64_t)axis->start;
	return MIN(distance / axis->step, axis->count - 1);
}

static json_t *json_of_label(const struct plot_axis *axis, uint64_t value)
{
	if (axis->kind == AXIS_TIMES)
		return json_string(format_instant((double)value, (double)axis->step).text);
	if (axis->kind == AXIS_ADDRESSES)
		return json_sprintf("0x%" PRIx64, value);
	/* As in the tables, unless that would mix decimal and hex on one axis. */
	if (axis->start >= 0 &&
	    (uint64_t)axis->start + (axis->count - 1) * axis->step < LEAST_HEX_OFFSET)
		return json_string(format_offset((int64_t)value).text);
	bool is_below = (int64_t)value < 0; /* as in a stack, whose offsets count from its top */
	return json_sprintf("%c0x%" PRIx64, is_below ? '-' : '+', is_below ? -value : value);
}

json_t *json_of_axis(const struct plot_axis *axis)
{
	uint64_t every = 1;
	while (axis->count > every * MOST_TICKS)
		every = next_round(axis->kind, every);
	AUTO(json_decref) json_t *labels = json_array();
	AUTO(json_decref) json_t *ticks = json_array();
	for (size_t i = 0; i < axis->count; i++) {
		uint64_t value = (uint64_t)axis->start + i * axis->step;
		if (json_array_append_new(labels, json_of_label(axis, value)))
			return NULL;
		if (value / axis->step % every == 0 &&
		    json_array_append_new(ticks, json_integer((json_int_t)i)))
			return NULL;
	}
	double step = (double)axis->step;
	struct short_text size = (axis->kind == AXIS_TIMES ? format_duration : format_bytes)(step);
	return json_pack("{sI sI ss sO sO}", "start", (json_int_t)axis->start, "step",
			 (json_int_t)axis->step, "size", size.text, "labels", labels, "ticks",
			 ticks);
}
