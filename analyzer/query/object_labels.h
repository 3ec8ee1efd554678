/*
 * What people call each object. The view object_labels has `id`, `kind`, `name` and `variable` as
 * object_rows does, and
 *
 *   stem    its variable; else its name, with its type if it is a part of a heap or a site
 *   label   the stem, and what tells it from the capture's other objects of that stem. No other
 *           object has it as a label, a variable or a name, so --object LABEL chooses just it.
 */
#pragma once

#include "analyzer/query/table.h"

/* The columns that name a row's object: its name, its variable and its label. */
/* clang-format off */
#define OBJECT_COLUMNS(title)                                                                      \
	{ "object", COLUMN_NAME, .flags = DATA_ONLY },                                             \
	{ "variable", COLUMN_NAME, .flags = DATA_ONLY },                                           \
	{ "object_label", COLUMN_NAME, title }
/* clang-format on */

/* Adds the view to the connection, unless it is there. It needs the functions of report.h. */
MUST_CHECK struct error *object_labels_make(struct db *db);
/* "--object 'LABEL'", to paste into a shell. The caller's to free. */
char *object_labels_option(int64_t id, const char *label);
