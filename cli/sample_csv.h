/* The view `samples` as CSV, several times faster than a row_writer would write it. */
#pragma once

#include <stdio.h>

#include "analyzer/query/report.h"

/* The samples that pass the report's filter. */
MUST_CHECK struct error *sample_csv_write(struct report *report, FILE *out);
