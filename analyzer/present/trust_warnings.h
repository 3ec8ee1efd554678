/* What makes a capture weak, and what to do about it. */
#pragma once

#include "analyzer/query/report.h"

/* `capture` is the table that trust_describe makes. */
MUST_CHECK struct error *trust_warnings_add(const struct report *report,
					    const struct table *capture, struct notes *warnings);
