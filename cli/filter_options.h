/* The options that choose samples, for every command that builds a report. */
#pragma once

#include "analyzer/query/filter.h"
#include "cli/command.h"

/* clang-format off */
#define OPTIONS_FILTER                                                                             \
	{ "pid", 0, "PID,...", "only these processes" },                                           \
	{ "tid", 0, "TID,...", "only these threads" },                                             \
	{ "cpu", 0, "CPUS,...", "only samples taken on these CPUs, such as 0-3,8" },               \
	OPTIONS_OTHER_FILTERS
/* Without those that are also targets of a recording. */
#define OPTIONS_OTHER_FILTERS                                                                      \
	{ "comm", 0, "NAME", "only the threads of this name, or processes so titled" },            \
	{ "program", 0, "NAME", "only this program: its file name, path or build id" },            \
	{ "time", 0, "FROM,TO", "only this stretch, in seconds since the start" },                 \
	{ "object", 0, "NAME", "only this object: its variable, its site or #ID" },                \
	{ "type", 0, "NAME", "only accesses to this type" },                                       \
	{ "function", 0, "NAME", "only this function, and what is inlined into it" },              \
	{ "capture", 0, "ID,...", "only these recordings of a merged capture" },                   \
	{ "metric", 0, "NAME", "what shares are of: latency, accesses, samples..." }
/* clang-format on */

/* A failure is a usage error. */
MUST_CHECK struct error *filter_from_options(const struct arguments *arguments,
					     struct filter *filter);
