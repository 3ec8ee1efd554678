/* A table as aligned text. */
#pragma once

#include "analyzer/query/table.h"
#include "cli/render/terminal.h"

/* `verbatim` keeps every column whole, empty ones too, whatever the terminal's width. */
MUST_CHECK struct error *grid_print(const struct terminal *terminal, const struct table *table,
				    bool verbatim);
