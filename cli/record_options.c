#include "cli/record_options.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/output_path.h"
#include "cli/target_options.h"

enum {
	DEFAULT_STACK_BYTES = 32 << 10, /* perf's 8 KiB cut many of an interpreter's stacks short */
	MOST_RING_PAGES = 1 << 18,
	MOST_SECONDS = 365 * 24 * 3600,
};

const struct option_spec record_options[] = {
	{ "output", 'o', "FILE",
	  "the capture (default " DEFAULT_CAPTURE "); %h, %p and %q{VAR} expand" },
	OPTIONS_TARGET,
	{ "source", 0, "SOURCE", "auto (default), pebs, ibs, timer, faults or watch" },
	{ "event", 'e', "EVENT", "an event as perf spells it; repeatable", .repeatable = true },
	{ "frequency", 'F', "HZ", "samples a second for each running thread" },
	{ "period", 'c', "PERIOD", "events (timer: ns; PEBS: slow loads) between samples" },
	{ "ldlat", 0, "CYCLES", "sample only loads slower than this" },
	{ "watch", 0, "SYMBOL", "each access to SYMBOL[+OFFSET][/BYTES][:w|:rw]" },
	{ "call-graph", 'g', "[HOW]", "keep callers: fp (as -g does) or dwarf[,BYTES]",
	  .keywords = (const char *const[]){ "fp", "dwarf", "lbr", NULL } },
	{ "mmap-pages", 'm', "PAGES", "the size of each CPU's ring" },
	{ "no-heap", 0, NULL, "do not track heap blocks" },
	{ "wrapper", 0, "FUNCTION", "name heap blocks by this function's caller; repeatable",
	  .repeatable = true },
	{ "first-touch", 0, NULL, "also record who placed each page (default with NUMA)" },
	{ "no-first-touch", 0, NULL, "do not" },
	{ "paused", 0, NULL, "sample only inside the regions marked with loadstone.h" },
	{ "duration", 0, "SECONDS", "stop after this long" },
	{ "stop-after", 0, "SAMPLES", "stop after this many" },
	{ "no-analyze", 0, NULL, "leave naming to 'loadstone analyze', here or elsewhere" },
	{ 0 },
};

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
	struct cursor cursor = cursor_over(text, strlen(text));
	bool is_dwarf = cursor_accept(&cursor, "dwarf");
	uint64_t bytes =
		cursor_accept(&cursor, ",") ? cursor_number(&cursor, 0) : DEFAULT_STACK_BYTES;
	if (!is_dwarf || cursor.failed || cursor_left(&cursor) || !bytes ||
	    bytes > MOST_STACK_COPY_BYTES)
		return error_new(
			"--call-graph takes fp, dwarf, or dwarf,BYTES with 1 to %d bytes of stack, not '%s'",
			MOST_STACK_COPY_BYTES, text);
	events->stack_bytes = (uint32_t)align_up(bytes, sizeof(uint64_t));
	return NULL;
}

static struct error *read_events(const struct arguments *arguments, struct record_request *request)
{
	struct session_options *options = &request->session;
	struct plan_request *events = &options->events;
	events->source = arguments_value(arguments, "source", NULL);
	TRY(read_call_graph(arguments, events));
	TRY(arguments_values(arguments, "event", &request->events, &events->event_count));
	events->events = request->events;
	TRY(arguments_integer(arguments, "frequency", 1, NS_PER_SECOND, &events->frequency_hz));
	TRY(arguments_integer(arguments, "period", 1, INT64_MAX, &events->period));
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

static struct error *read_limits(const struct arguments *arguments, struct session_options *options)
{
	uint64_t pages = 0;
	double seconds = 0;
	TRY(arguments_integer(arguments, "mmap-pages", 1, MOST_RING_PAGES, &pages));
	TRY(arguments_real(arguments, "duration", 0.001, MOST_SECONDS, &seconds));
	TRY(arguments_integer(arguments, "stop-after", 1, INT64_MAX, &options->stop_after));
	options->duration_ns = (uint64_t)(seconds * NS_PER_SECOND);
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
	TRY(output_path_expand(arguments_value(arguments, "output", DEFAULT_CAPTURE),
			       &request->output));
	TRY(arguments_values(arguments, "wrapper", &request->wrappers,
			     &request->analysis.wrapper_count));
	request->analysis.wrappers = request->wrappers;
	request->skips_naming = arguments_has(arguments, "no-analyze");
	request->session.output = request->output;
	return NULL;
}
