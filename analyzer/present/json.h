/* Documents as JSON values. Those returned are the caller's, and NULL when memory ran out. */
#pragma once

#include "analyzer/query/auto_json.h"
#include "analyzer/query/document.h"

/* Valid UTF-8 whatever the text holds. NULL gives null. */
json_t *json_of_text(const char *text);
json_t *json_of_value(enum column_kind kind, struct db_value value);
json_t *json_of_row(const struct column *columns, const struct db_value *values, size_t count);
/* Each table under its key, an array or if `single` one object; then "warnings" and "notes". */
json_t *json_of_document(const struct document *document);

/* Sets a cell of a JSON or series column. Consumes `value`, which may be NULL from a failure. */
MUST_CHECK struct error *table_set_json(struct table *table, size_t row, const char *key,
					json_t *value);
