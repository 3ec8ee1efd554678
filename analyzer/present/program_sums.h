/* The samples of each process, or of each program. A process that execs counts as two. */
#pragma once

#include "analyzer/query/report.h"

/* Fills whichever of its columns the table has; see program_sums.sql. */
MUST_CHECK struct error *program_sums_add(struct report *report, bool by_program,
					  struct table *table);
/* Names the costliest programs, unless one has nearly all of the cost. */
MUST_CHECK struct error *program_sums_add_headline(struct report *report,
						   struct document *document);
