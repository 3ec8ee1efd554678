/* How far a capture can be trusted: what every report starts with. */
#pragma once

#include "analyzer/report/report.h"

/* Adds the table "capture", the headlines and the warnings. */
MUST_CHECK struct error *trust_describe(struct report *report, struct document *document);
/* Adds at most so many of the recorder's and the analyzer's notes. */
MUST_CHECK struct error *trust_add_notes(struct report *report, size_t most,
					 struct document *document);
