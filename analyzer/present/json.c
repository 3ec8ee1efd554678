#include "analyzer/present/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

json_t *json_of_text(const char *text)
{
	if (!text)
		return json_null();
	AUTO_FREE char *valid = strdup(text);
	if (!valid)
		return NULL;
	text_repair(valid);
	return json_string_nocheck(valid);
}

static json_t *json_of_nested(const char *text)
{
	AUTO_FREE char *valid = strdup(text);
	if (!valid)
		return NULL;
	text_repair(valid);
	json_t *value = json_loads(valid, JSON_DECODE_ANY, NULL);
	return value ? value : json_string_nocheck(valid);
}

json_t *json_of_value(enum column_kind kind, struct db_value value)
{
	switch (value.type) {
	case SQLITE_INTEGER:
		if (kind == COLUMN_HEX)
			return json_sprintf("0x%" PRIx64, (uint64_t)value.integer);
		return kind == COLUMN_FLAG ? json_boolean(value.integer)
					   : json_integer(value.integer);
	case SQLITE_FLOAT:
		return isfinite(value.real) ? json_real(value.real) : json_null();
	case SQLITE_TEXT:
		if (value.text && (kind == COLUMN_JSON || kind == COLUMN_SERIES))
			return json_of_nested(value.text);
		return json_of_text(value.text);
	default:
		return json_null();
	}
}

json_t *json_of_row(const struct column *columns, const struct db_value *values, size_t count)
{
	AUTO(json_decref) json_t *row = json_object();
	for (size_t i = 0; i < count; i++)
		if (!(columns[i].flags & SHOW_ONLY) &&
		    json_object_set_new(row, columns[i].key,
					json_of_value(columns[i].kind, values[i])))
			return NULL;
	return TAKE(row);
}

static json_t *json_of_table_row(const struct table *table, size_t row)
{
	return json_of_row(table->columns.items, table_row(table, row), table->columns.count);
}

static json_t *json_of_table(const struct table *table)
{
	if (table->single)
		return table->row_count ? json_of_table_row(table, 0) : json_null();
	AUTO(json_decref) json_t *rows = json_array();
	for (size_t row = 0; row < table->row_count; row++)
		if (json_array_append_new(rows, json_of_table_row(table, row)))
			return NULL;
	return TAKE(rows);
}

static bool append_notes(json_t *array, const struct notes *notes)
{
	VEC_FOREACH(line, &notes->lines)
		if (json_array_append_new(array, json_of_text(*line)))
			return false;
	return true;
}

json_t *json_of_document(const struct document *document)
{
	AUTO(json_decref) json_t *root = json_object();
	AUTO(json_decref) json_t *warnings = json_array();
	AUTO(json_decref) json_t *notes = json_array();
	VEC_FOREACH(at, &document->tables) {
		const struct table *table = *at;
		if (table->show_only)
			continue;
		if (json_object_set_new(root, table->key, json_of_table(table)) ||
		    !append_notes(notes, &table->notes))
			return NULL;
	}
	if (!append_notes(warnings, &document->warnings) ||
	    !append_notes(notes, &document->notes) || json_object_set(root, "warnings", warnings) ||
	    json_object_set(root, "notes", notes))
		return NULL;
	return TAKE(root);
}

struct error *table_set_json(struct table *table, size_t row, const char *key, json_t *value)
{
	AUTO(json_decref) json_t *owned = value;
	AUTO_FREE char *text =
		json_dumps(owned, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
	TRY_ALLOC(text);
	return table_set(table, row, key, DB_TEXT(text));
}
