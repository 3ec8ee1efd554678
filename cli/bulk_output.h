/* The output of `import` and `merge`: whole at its path, or nowhere, whatever signal ends us. */
#pragma once

#include "schema/output.h"

/* One for each process. */
MUST_CHECK struct error *bulk_output_create(const char *path, struct output **output);
MUST_CHECK struct error *bulk_output_commit(struct output *output);
