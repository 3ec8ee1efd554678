/* The last stage of `record` and `import`: naming the new capture, or leaving that for later. */
#pragma once

#include "analyzer/names/analysis.h"
#include "schema/output.h"

/* Whatever happens, the output is whole: with all its names, or with none. See stoppable.h. */
MUST_CHECK struct error *
output_naming_run(struct output *output, const struct analysis_options *options, bool *was_stopped);
/* Tells the user how a capture without names gets them. */
void output_naming_advise(const char *path, bool was_stopped);
