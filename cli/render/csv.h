/* CSV as RFC 4180 has it, but with plain newlines. Columns that are SHOW_ONLY are left out. */
#pragma once

#include <stdio.h>

#include "analyzer/query/table.h"

MUST_CHECK struct error *csv_write_header(FILE *out, const struct column *columns, size_t count);
MUST_CHECK struct error *csv_write_row(FILE *out, const struct column *columns,
				       const struct db_value *values, size_t count);
/* Without a comma. It never has a zero byte. */
MUST_CHECK struct error *csv_write_cell(FILE *out, enum column_kind kind, struct db_value value);

enum {
	CSV_LONGEST_INTEGER = sizeof("-9223372036854775808") - 1
};

/* The same for an integer, into memory. Returns where it ends, without a terminator. */
char *csv_put_integer(char *out, enum column_kind kind, int64_t value);
