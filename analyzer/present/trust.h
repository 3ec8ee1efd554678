/* How far a capture can be trusted: what every report starts with. */
#pragma once

#include "analyzer/query/report.h"

enum {
	NOTES_ON_SCREEN = 2,
};

/* Adds the table "capture", the headlines and the warnings. */
MUST_CHECK struct error *trust_describe(struct report *report, struct document *document);
/* Adds the first of the analyzer's and the recorder's notes, and says how many more there are. */
MUST_CHECK struct error *trust_add_notes(struct report *report, struct document *document);
