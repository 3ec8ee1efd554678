/* Facts for a filter that the stored ones cannot answer, such as --time. */
#pragma once

#include "schema/db.h"

/* Adds filtered_rows up into kept_facts. Both are made by filter.sql. */
MUST_CHECK struct error *row_sums_keep(struct db *db);
