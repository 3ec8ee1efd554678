/*
 * Trial opens. An errno rarely says which part of an attr was refused, so when the whole fails we
 * start from the bare event and add one optional field at a time.
 */
#include <errno.h>

#include "base/number.h"
#include "collector/source/planner.h"

static const struct optional_field {
	uint64_t sample_type, instead, read_format;
	bool build_id;
	const char *loss; /* what the user is told; NULL if it would not matter */
} optional_fields[] = {
	{ PERF_SAMPLE_DATA_SRC, .loss = "samples have no cache level" },
	{ PERF_SAMPLE_WEIGHT_STRUCT, PERF_SAMPLE_WEIGHT, .loss = "samples have no second latency" },
	{ PERF_SAMPLE_WEIGHT, .loss = "samples have no latency" },
	{ PERF_SAMPLE_PHYS_ADDR,
	  .loss = "samples have no physical address, so nodes come from move_pages" },
	{ PERF_SAMPLE_CALLCHAIN, .loss = "samples have no call chain" },
	{ PERF_SAMPLE_REGS_USER, .loss = "samples have no registers" },
	{ PERF_SAMPLE_REGS_INTR, .loss = "samples in the kernel have no address" },
	{ .read_format = PERF_FORMAT_LOST },
	{ PERF_SAMPLE_STACK_USER },
	{ PERF_SAMPLE_DATA_PAGE_SIZE },
	{ .build_id = true },
};

static bool has_field(const struct perf_event_attr *attr, const struct optional_field *field)
{
	return attr->sample_type & field->sample_type || attr->read_format & field->read_format ||
	       (attr->build_id && field->build_id);
}

static struct perf_event_attr without_optional_fields(struct perf_event_attr attr)
{
	for (size_t i = 0; i < COUNT_OF(optional_fields); i++)
		attr.sample_type &= ~optional_fields[i].sample_type;
	attr.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	attr.build_id = 0;
	return attr;
}

/* Disabled, so that even a CPU-wide trial samples nobody. */
static int open_disabled(const struct planner *planner, struct perf_event_attr attr, int cpu,
			 int group_fd)
{
	bool cpu_wide = planner->plan->cpu_wide_only;
	attr.disabled = 1;
	attr.inherit = !cpu_wide;
	return kernel_open_event(&attr, cpu_wide ? -1 : 0, cpu, group_fd);
}

/* The errno of opening `attr` in the group of `leader`, which may be NULL, or 0. */
static int try_group(const struct planner *planner, const struct event *event,
		     const struct perf_event_attr *leader, const struct perf_event_attr *attr)
{
	int cpu = id_set_next(&event->cpus, 0);
	AUTO_CLOSE int group_fd = leader ? open_disabled(planner, *leader, cpu, -1) : -1;
	if (leader && group_fd < 0)
		return -group_fd;
	AUTO_CLOSE int fd = open_disabled(planner, *attr, cpu, group_fd);
	return fd < 0 ? -fd : 0;
}

static int try_attr(const struct planner *planner, const struct event *event,
		    const struct perf_event_attr *attr)
{
	const struct event *events = planner->plan->events.items;
	return try_group(planner, event, event->leader < 0 ? NULL : &events[event->leader].attr,
			 attr);
}

int planner_try(const struct planner *planner, const struct event *event)
{
	struct perf_event_attr bare = without_optional_fields(event->attr);
	return try_attr(planner, event, &bare);
}

/* The driver refuses a group whose events cannot all be on counters at once. */
bool planner_fits_twice(const struct planner *planner, const struct event *event)
{
	struct perf_event_attr bare = without_optional_fields(event->attr);
	return try_group(planner, event, &bare, &bare) != EINVAL;
}

static struct error *note_loss(struct planner *planner, const struct optional_field *field,
			       const struct perf_event_attr *refused, int code)
{
	if (!field->loss)
		return NULL;
	if (code != EACCES && code != EPERM && code != ENODATA)
		return notes_add(planner->notes, "%s: this kernel refuses the field", field->loss);
	struct obstacle obstacle;
	kernel_find_obstacle(refused, 0, code, &obstacle);
	return notes_add(planner->notes, "%s: %s", field->loss, obstacle.cause);
}

static struct error *refuse(struct planner *planner, const struct perf_event_attr *attr, int code)
{
	struct obstacle obstacle;
	kernel_find_obstacle(attr, planner->plan->cpu_wide_only ? -1 : 0, code, &obstacle);
	return planner_fail(planner, &obstacle);
}

struct error *planner_negotiate(struct planner *planner, struct event *event)
{
	if (!try_attr(planner, event, &event->attr))
		return NULL;
	struct perf_event_attr wanted = event->attr, accepted = without_optional_fields(wanted);
	int code = try_attr(planner, event, &accepted);
	if (code)
		return refuse(planner, &accepted, code);
	for (size_t i = 0; i < COUNT_OF(optional_fields); i++) {
		const struct optional_field *field = &optional_fields[i];
		if (!has_field(&wanted, field))
			continue;
		struct perf_event_attr attempt = accepted;
		attempt.sample_type |= field->sample_type;
		attempt.read_format |= field->read_format;
		attempt.build_id |= field->build_id;
		code = try_attr(planner, event, &attempt);
		if (!code) {
			accepted = attempt;
			continue;
		}
		wanted.sample_type |= field->instead;
		TRY(note_loss(planner, field, &attempt, code));
	}
	if (!(accepted.sample_type & PERF_SAMPLE_REGS_USER))
		accepted.sample_regs_user = 0;
	event->attr = accepted;
	if (!event->unwinds ||
	    (accepted.sample_regs_user && accepted.sample_type & PERF_SAMPLE_STACK_USER))
		return NULL;
	event->unwinds = false;
	return notes_add(
		planner->notes,
		"callers are found by frame pointers: this kernel gives no copy of the stack");
}

struct error *planner_add(struct planner *planner, struct event *event)
{
	TRY(planner_negotiate(planner, event));
	TRY_ALLOC(vec_push(&planner->plan->events, *event));
	return NULL;
}

struct tolerance planner_tolerate(struct planner *planner)
{
	return (struct tolerance){ .planner = planner };
}

struct error *tolerance_take(struct tolerance *tolerance, const char *what, struct error *outcome)
{
	tolerance->succeeded |= !outcome;
	if (!outcome || outcome->code == ENOMEM)
		return outcome;
	struct error *error =
		notes_add(&tolerance->failures, "not sampling with %s: %s", what, outcome->message);
	if (!tolerance->first_error)
		tolerance->first_obstacle = tolerance->planner->plan->obstacle;
	tolerance->first_error = error_first(tolerance->first_error, outcome);
	return error;
}

struct error *tolerance_finish(struct tolerance *tolerance)
{
	tolerance->planner->plan->obstacle = tolerance->first_obstacle;
	if (!tolerance->succeeded)
		return TAKE(tolerance->first_error);
	VEC_FOREACH(line, &tolerance->failures.lines)
		TRY(notes_add(tolerance->planner->notes, "%s", *line));
	return NULL;
}

void tolerance_clear(struct tolerance *tolerance)
{
	error_free(TAKE(tolerance->first_error));
	notes_clear(&tolerance->failures);
}
