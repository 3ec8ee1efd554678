/*
 * Gathers what `report annotate` shows, in these tables:
 *
 *   annotated_facts   the function's samples: the columns that line_sums.h asks for, but `line_id`,
 *                     and their listed_line_id and listed_code_id
 *   listed_lines      id, module_id, function, file, line and source (NULL if it is not at hand)
 *   listed_code       id, module_id, offset, address, text, file and line of each instruction
 *
 * A sample counts on the function's own line, even if it is in code that was inlined there or, with
 * a call graph, in a library that was called there.
 */
#pragma once

#include "analyzer/query/report.h"

/*
 * Of the function that `name` means, or with NULL the hottest. *known is false if no function is
 * named so. Warns of a name that means several, and of what keeps source or assembly away.
 */
MUST_CHECK struct error *annotation_gather(struct report *report, const char *name, bool *known,
					   struct notes *warnings);
