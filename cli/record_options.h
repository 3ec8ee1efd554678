/* What the command line asks of a recording. */
#pragma once

#include "analyzer/names/analysis.h"
#include "cli/command.h"
#include "collector/session/session.h"

struct record_request {
	struct session_options session;
	struct analysis_options analysis;
	bool skips_naming;
	struct notes notes;
	size_t notes_shown;
	char *output;
	const char **events, **wrappers;
};

extern const struct option_spec record_options[];

/* A failure is a usage error. */
MUST_CHECK struct error *record_request_read(const struct arguments *arguments,
					     struct record_request *request);
void record_request_clear(struct record_request *request);
