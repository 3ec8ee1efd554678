/*
 * The chosen samples as named sums, for an engine that adds up many captures. Every capture gives
 * the same columns with the same types. docs/many-hosts.md describes them, and contrib/fleet/
 * declares them to DuckDB and Spark. A new column goes last, because CSV is read by position.
 */
#pragma once

#include "analyzer/query/report.h"

MUST_CHECK struct error *sums_query(struct report *report, struct db_rows *rows);
