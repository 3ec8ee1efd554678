/* What a command has to say: tables and sentences. cli/render/ prints it in any format. */
#pragma once

#include "analyzer/query/table.h"

/* The key of the main table, which is the one that CSV holds. */
#define MAIN_TABLE "rows"

/* Starts zeroed. */
struct document {
	struct notes headlines; /* the first lines of a table; not in JSON */
	struct notes warnings;	/* next: why the figures may mislead */
	VEC(struct table *) tables;
	struct notes notes;    /* last */
	const char *csv_table; /* the key of another table for CSV, or NULL */
};

/* Adds an empty table, which stays the document's. See table_create. */
MUST_CHECK struct error *document_add_table(struct document *document, const char *key,
					    const struct column *columns, struct table **table);
struct table *document_table(const struct document *document, const char *key);
/* Keeps so many rows of each ranked table, and shows them all. */
void document_keep_top(struct document *document, size_t rows);
void document_clear(struct document *document);
#define AUTO_DOCUMENT CLEANUP(document_clear)
