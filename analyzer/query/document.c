#include "analyzer/query/document.h"

#include "base/text.h"

struct error *document_add_table(struct document *document, const char *key,
				 const struct column *columns, struct table **table)
{
	TRY_ALLOC(vec_reserve(&document->tables, document->tables.count + 1));
	TRY(table_create(key, columns, table));
	document->tables.items[document->tables.count++] = *table;
	return NULL;
}

struct table *document_table(const struct document *document, const char *key)
{
	VEC_FOREACH(table, &document->tables)
		if (text_equal((*table)->key, key))
			return *table;
	return NULL;
}

void document_keep_top(struct document *document, size_t rows)
{
	VEC_FOREACH(table, &document->tables) {
		if (!(*table)->screen_rows)
			continue;
		table_cut(*table, rows);
		(*table)->screen_rows = rows;
	}
}

void document_clear(struct document *document)
{
	VEC_FOREACH(table, &document->tables)
		table_free(*table);
	vec_free(&document->tables);
	notes_clear(&document->headlines);
	notes_clear(&document->warnings);
	notes_clear(&document->notes);
}
