#include "cli/record_options.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/output_path.h"
#include "collector/source/kernel.h"

enum {
	DEFAULT_STACK_BYTES = 32 << 10, /* perf's 8 KiB cut many of an interpreter's stacks short */
	MOST_RING_PAGES = 1 << 18,
	MOST_DAYS = 365,
};

const struct option_spec record_options[] = {
	{ "output", 'o', "FILE",
	  "the capture (default " DEFAULT_CAPTURE "); %h, %p and %q{VAR} expand" },
	OPTIONS_SAMPLING,
	{ "no-analyze", 0, NULL, "leave naming to 'loadstone analyze', here or elsewhere" },
	{ 0 },
};

bool record_options_have(const char *name)
{
	const struct option_spec *spec = record_options;
	while (spec->name && !text_equal(spec->name, name))
		spec++;
	return spec->name;
}

void record_request_clear(struct record_request *request)
{
	notes_clear(&request->notes);
	target_clear(&request->session.target);
	free(request->output);
	free(request->events);
	free(request->wrappers);
}

static struct error *read_call_graph(const struct arguments *arguments, struct plan_request *events)
{
	const char *text = arguments_value(arguments, "call-graph", NULL);
	events->call_chains = text != NULL;
	if (!text || !*text || text_equal(text, "fp"))
		return NULL;
	const char *size = text_starts_with(text, "dwarf,") ? strchr(text, ',') + 1 : NULL;
	uint64_t bytes = DEFAULT_STACK_BYTES;
	bool is_dwarf =
		size ? quantity_bytes(size, strlen(size), &bytes) : text_equal(text, "dwarf");
	if (!is_dwarf || !bytes || bytes > MOST_STACK_COPY_BYTES)
		return error_new(
			"--call-graph takes fp, dwarf, or dwarf,BYTES with 1 to %d bytes of stack, not '%s'",
			MOST_STACK_COPY_BYTES, text);
	events->stack_bytes = (uint32_t)align_up(bytes, sizeof(uint64_t));
	return NULL;
}

static struct error *read_frequency(const struct arguments *arguments, uint64_t *hz)
{
	if (!text_equal(arguments_value(arguments, "frequency", NULL), "max"))
		return arguments_integer_or(arguments, "frequency", "'max'", 1, NS_PER_SECOND, hz);
	struct kernel_facts facts;
	kernel_read_facts(&facts);
	*hz = facts.max_sample_rate_hz;
	return *hz ? NULL
		   : error_new(
			     "-F max: cannot read kernel.perf_event_max_sample_rate; give a number");
}

/* Only the timer's period is a time. As a count, 1m is a million. */
static struct error *read_period(const struct arguments *arguments, struct plan_request *events)
{
	const char *text = arguments_value(arguments, "period", "");
	int64_t time_ns;
	if (text_equal(events->source, "timer") && strpbrk(text, "sS") &&
	    quantity_duration(text, strlen(text), &time_ns) && time_ns) {
		events->period = (uint64_t)time_ns;
		return NULL;
	}
	return arguments_integer_or(arguments, "period", "with --source timer a time such as 250us",
				    1, INT64_MAX, &events->period);
}

static struct error *read_events(const struct arguments *arguments, struct record_request *request)
{
	struct session_options *options = &request->session;
	struct plan_request *events = &options->events;
	events->source = arguments_value(arguments, "source", NULL);
	TRY(read_call_graph(arguments, events));
	TRY(arguments_values(arguments, "event", &request->events, &events->event_count));
	events->events = request->events;
	TRY(read_frequency(arguments, &events->frequency_hz));
	TRY(read_period(arguments, events));
	TRY(arguments_integer(arguments, "ldlat", 1, UINT16_MAX, &events->ldlat_cycles));
	if (events->frequency_hz && events->period)
		return error_new("give only one of -F and -c");
	VEC_FOREACH(option, &arguments->options) {
		if (text_equal(option->spec->name, "first-touch"))
			options->first_touch = FIRST_TOUCH_ON;
		if (text_equal(option->spec->name, "no-first-touch"))
			options->first_touch = FIRST_TOUCH_OFF;
		if (text_equal(option->spec->name, "watch") && TAKE_OR(events->watch, true))
			return error_new(
				"give --watch once: the processor can watch one variable of 32 bytes");
	}
	return events->watch
		       ? watch_spec_parse(arguments_value(arguments, "watch", ""), &options->watch)
		       : NULL;
}

/* As in perf, a bare number counts pages, and one with a unit is a size. */
static struct error *read_ring_pages(const struct arguments *arguments, uint64_t *pages)
{
	const char *text = arguments_value(arguments, "mmap-pages", NULL);
	if (!text)
		return NULL;
	uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE), bytes = 0;
	char *unit;
	(void)strtod(text, &unit);
	if (unit[strspn(unit, " ")] && quantity_bytes(text, strlen(text), &bytes) && bytes &&
	    bytes <= MOST_RING_PAGES * page_bytes) {
		*pages = align_up(bytes, page_bytes) / page_bytes;
		return NULL;
	}
	return arguments_integer_or(arguments, "mmap-pages",
				    "a size of as many pages, such as 512K or 8M", 1,
				    MOST_RING_PAGES, pages);
}

static struct error *read_duration(const struct arguments *arguments, uint64_t *duration_ns)
{
	const char *text = arguments_value(arguments, "duration", NULL);
	int64_t time_ns = 0;
	if (text &&
	    (!quantity_duration(text, strlen(text), &time_ns) || time_ns < (int64_t)NS_PER_MS ||
	     time_ns > (int64_t)NS_PER_SECOND * 3600 * 24 * MOST_DAYS))
		return error_new(
			"--duration takes seconds or a time such as 500ms, 10s, 2m or 1.5h, from 1ms to %dd, not '%s'",
			MOST_DAYS, text);
	*duration_ns = (uint64_t)time_ns;
	return NULL;
}

static struct error *read_limits(const struct arguments *arguments, struct session_options *options)
{
	uint64_t pages = 0;
	TRY(read_ring_pages(arguments, &pages));
	TRY(read_duration(arguments, &options->duration_ns));
	TRY(arguments_integer(arguments, "stop-after", 1, INT64_MAX, &options->stop_after));
	/* Rounded up, as perf does. */
	for (options->ring_pages = pages ? 1 : 0; options->ring_pages < pages;)
		options->ring_pages *= 2;
	return NULL;
}

struct error *record_request_read(const struct arguments *arguments, struct record_request *request)
{
	request->session.notes = &request->notes;
	TRY(target_from_options(arguments, &request->session));
	TRY(read_events(arguments, request));
	TRY(read_limits(arguments, &request->session));
	if (text_equal(arguments_value(arguments, "output", NULL), "-"))
		return error_new(
			"a capture is a database and cannot go to a pipe; name a file with -o");
	TRY(output_path_expand(arguments_value(arguments, "output", DEFAULT_CAPTURE),
			       &request->output));
	TRY(arguments_values(arguments, "wrapper", &request->wrappers,
			     &request->analysis.wrapper_count));
	request->analysis.wrappers = request->wrappers;
	request->analysis.reads_all_debug_info = arguments_has(arguments, "read-debug-info");
	request->skips_naming = arguments_has(arguments, "no-analyze");
	request->session.output = request->output;
	return NULL;
}
