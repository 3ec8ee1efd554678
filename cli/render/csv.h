/* CSV as RFC 4180 has it, but with plain newlines. Columns that are SHOW_ONLY are left out. */
#pragma once

#include <stdio.h>

#include "analyzer/query/table.h"

MUST_CHECK struct error *csv_write_header(FILE *out, const struct column *columns, size_t count);
MUST_CHECK struct error *csv_write_row(FILE *out, const struct column *columns,
				       const struct db_value *values, size_t count);
