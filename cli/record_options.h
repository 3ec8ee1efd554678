/* What the command line asks of a recording. */
#pragma once

#include "analyzer/names/analysis.h"
#include "cli/target_options.h"

struct record_request {
	struct session_options session;
	struct analysis_options analysis;
	bool skips_naming;
	struct notes notes;
	size_t notes_shown;
	char *output;
	const char **events, **wrappers;
};

/* clang-format off */
#define OPTIONS_SAMPLING                                                                           \
	OPTIONS_TARGET,                                                                            \
	{ "source", 0, "SOURCE", "auto (default), pebs, ibs, timer, faults or watch" },            \
	{ "event", 'e', "EVENT", "an event as perf spells it; repeatable", .repeatable = true },   \
	{ "frequency", 'F', "HZ", "samples a second for each thread: 997, 4k, max" },              \
	{ "period", 'c', "PERIOD", "events (timer: ns; PEBS: slow loads) between samples" },       \
	{ "ldlat", 0, "CYCLES", "sample only loads slower than this" },                            \
	{ "watch", 0, "SYMBOL", "each access to SYMBOL[+OFFSET][/BYTES][:w|:rw]" },                \
	{ "call-graph", 'g', "[HOW]", "keep callers: fp (as -g does) or dwarf[,BYTES]",            \
	  .keywords = (const char *const[]){ "fp", "dwarf", "lbr", NULL } },                       \
	{ "mmap-pages", 'm', "PAGES", "the size of each CPU's ring, in pages or as 8M" },          \
	{ "no-heap", 0, NULL, "do not track heap blocks" },                                        \
	{ "wrapper", 0, "FUNCTION", "name heap blocks by this function's caller; repeatable",      \
	  .repeatable = true },                                                                    \
	OPTION_READ_DEBUG_INFO,                                                                    \
	{ "first-touch", 0, NULL, "also record who placed each page (default with NUMA)" },        \
	{ "no-first-touch", 0, NULL, "do not" },                                                   \
	{ "paused", 0, NULL, "sample only inside the regions marked with loadstone.h" },           \
	{ "duration", 0, "TIME", "stop after this long: 10 or 10s, 500ms, 2m" },                   \
	{ "stop-after", 0, "SAMPLES", "stop after this many, such as 500k" }
/* clang-format on */

extern const struct option_spec record_options[];

bool record_options_have(const char *name);

/* A failure is a usage error. */
MUST_CHECK struct error *record_request_read(const struct arguments *arguments,
					     struct record_request *request);
void record_request_clear(struct record_request *request);
