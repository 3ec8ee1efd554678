#include "schema/merge.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "schema/file.sql.h"
#include "schema/merge.sql.h"
#include "schema/table_list.h"

enum {
	ROWS_PER_INSERT = 32
};

struct known_row {
	const char *key;
	int64_t id;
};

struct renumbering {
	int64_t from, to;
};

/* A table of the output. */
struct target {
	const struct table_shape *shape;
	bool shared;	  /* equal rows become one */
	struct map known; /* shared: the rows so far, by what makes them equal */
	/* The current input's ids: looked up if the table is shared, else moved past last_id. */
	struct map renumbered;
	int64_t last_id;
	bool copied;
};

struct merge {
	struct db *db;
	struct table_list list;
	struct target *targets; /* parallel to the list */
};

/* One table of one input on its way. */
struct table_copy {
	struct merge *merge;
	struct target *target;
	struct db_rows source;
	struct db_value *values; /* room for ROWS_PER_INSERT rows; owns its texts */
	size_t width, row_count;
	sqlite3_stmt *insert; /* of ROWS_PER_INSERT rows */
};

static struct error *damaged(const struct table_copy *copy)
{
	return error_code(EBADMSG, "%s is damaged (its table %s); copy or record it again",
			  copy->source.db->path, copy->target->shape->name);
}

/* False if the id is one that the input cannot have. */
static bool renumber(const struct target *table, int64_t *id)
{
	if (!table->shared)
		return *id > 0 && !__builtin_add_overflow(*id, table->last_id, id);
	const struct renumbering *entry = map_find(&table->renumbered, id);
	if (entry)
		*id = entry->to;
	return entry;
}

static struct error *read_value(struct table_copy *copy, int column, struct db_value *value)
{
	const struct target *table = copy->target;
	sqlite3_value *stored = sqlite3_column_value(copy->source.statement, column);
	int type = sqlite3_value_type(stored);
	int referred = table->shape->columns.items[column].target;
	if (type == SQLITE_NULL) {
		*value = DB_NULL;
	} else if (type == SQLITE_INTEGER) {
		*value = DB_INT(sqlite3_value_int64(stored));
		if (referred < 0 || (table->shared && column == table->shape->id_column))
			return NULL;
		if (!renumber(&copy->merge->targets[referred], &value->integer))
			return damaged(copy);
	} else if (referred >= 0 || type == SQLITE_BLOB) {
		return damaged(copy);
	} else if (type == SQLITE_FLOAT) {
		*value = DB_REAL(sqlite3_value_double(stored));
	} else {
		const char *text =
			(const char *)sqlite3_column_text(copy->source.statement, column);
		TRY_ALLOC(text && (text = strdup(text)));
		*value = DB_TEXT(text);
	}
	return NULL;
}

static void forget_values(struct db_value *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (values[i].type == SQLITE_TEXT)
			free((char *)values[i].text);
		values[i].type = SQLITE_NULL;
	}
}

static struct error *run(struct db *db, sqlite3_stmt *statement, const struct db_value *values,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (db_bind(statement, (int)i + 1, &values[i]) != SQLITE_OK)
			return db_error(db);
	struct error *error = sqlite3_step(statement) == SQLITE_DONE ? NULL : db_error(db);
	sqlite3_reset(statement);
	return error;
}

static struct error *write_rows(struct table_copy *copy)
{
	struct db *db = copy->merge->db;
	AUTO_ROWS struct db_rows last = { 0 };
	sqlite3_stmt **insert =
		copy->row_count == ROWS_PER_INSERT ? &copy->insert : &last.statement;
	if (!*insert)
		TRY(table_prepare_insert(copy->target->shape, db, copy->row_count, insert));
	TRY(run(db, *insert, copy->values, copy->row_count * copy->width));
	forget_values(copy->values, copy->row_count * copy->width);
	copy->row_count = 0;
	return NULL;
}

/* What makes two rows of a shared table equal. To be freed with sqlite3_free. */
static char *key_of(const struct table_shape *table, const struct db_value *row)
{
	sqlite3_str *key = sqlite3_str_new(NULL);
	for (int i = 0; i < (int)table->columns.count; i++) {
		if (table->identity_column >= 0 ? i != table->identity_column
						: i == table->id_column)
			continue;
		if (row[i].type == SQLITE_INTEGER)
			sqlite3_str_appendf(key, "%lld", (long long)row[i].integer);
		else if (row[i].type == SQLITE_FLOAT)
			sqlite3_str_appendf(key, "%!.17g", row[i].real);
		else if (row[i].type == SQLITE_TEXT)
			sqlite3_str_appendf(key, "%Q", row[i].text);
		sqlite3_str_appendchar(key, 1, ',');
	}
	return sqlite3_str_finish(key);
}

/* One object's sizes add up, and one capture may know the type that another does not. */
static struct error *combine_object(struct table_copy *copy, const struct db_value *row)
{
	struct db *db = copy->merge->db;
	AUTO_ROWS struct db_rows update = { 0 };
	TRY(db_query(db, &update, sql_combine_objects));
	for (int index = sqlite3_bind_parameter_count(update.statement); index; index--) {
		const char *name = sqlite3_bind_parameter_name(update.statement, index) + 1;
		for (size_t i = 0; i < copy->width; i++)
			if (text_equal(copy->target->shape->columns.items[i].name, name) &&
			    db_bind(update.statement, index, &row[i]) != SQLITE_OK)
				return db_error(db);
	}
	return run(db, update.statement, NULL, 0);
}

/* Gives a row of a shared table its id in the output, and tells whether it is new there. */
static struct error *identify(struct target *table, struct db_value *row, bool *added)
{
	char *key = key_of(table->shape, row);
	struct known_row *known = key ? map_insert(&table->known, key, added) : NULL;
	sqlite3_free(key);
	TRY_ALLOC(known);
	if (table->shape->id_column < 0)
		return NULL;
	if (*added)
		known->id = (int64_t)map_count(&table->known);
	struct db_value *id = &row[table->shape->id_column];
	struct renumbering *entry = map_insert(&table->renumbered, &id->integer, NULL);
	TRY_ALLOC(entry);
	entry->to = known->id;
	*id = DB_INT(known->id);
	return NULL;
}

static struct error *copy_row(struct table_copy *copy)
{
	assert(copy->row_count < ROWS_PER_INSERT);
	struct db_value *row = &copy->values[copy->row_count * copy->width];
	for (size_t column = 0; column < copy->width; column++)
		TRY(read_value(copy, (int)column, &row[column]));
	bool added = true;
	if (copy->target->shared)
		TRY(identify(copy->target, row, &added));
	if (added)
		return ++copy->row_count == ROWS_PER_INSERT ? write_rows(copy) : NULL;
	if (text_equal(copy->target->shape->name, "object_rows"))
		TRY(combine_object(copy, row));
	forget_values(row, copy->width);
	return NULL;
}

static void copy_clear(struct table_copy *copy)
{
	db_rows_close(&copy->source);
	sqlite3_finalize(copy->insert);
	if (copy->values)
		forget_values(copy->values, ROWS_PER_INSERT * copy->width);
	free(copy->values);
}

static struct error *copy_table(struct merge *merge, struct target *table, struct db *input)
{
	if (table->copied)
		return NULL;
	table->copied = true;
	/* The new ids of a shared table are known only once it is copied. */
	VEC_FOREACH(column, &table->shape->columns)
		if (column->target >= 0 && merge->targets[column->target].shared)
			TRY(copy_table(merge, &merge->targets[column->target], input));
	CLEANUP(copy_clear)
	struct table_copy copy = {
		merge, table, { .db = input }, .width = table->shape->columns.count
	};
	TRY_ALLOC(copy.values = calloc(ROWS_PER_INSERT * copy.width, sizeof(*copy.values)));
	TRY(table_prepare_select(table->shape, input, &copy.source.statement));
	while (db_next(&copy.source))
		TRY(copy_row(&copy));
	TRY(db_rows_error(&copy.source));
	return copy.row_count ? write_rows(&copy) : NULL;
}

struct error *merge_add(struct merge *merge, struct db *input)
{
	struct target *end = merge->targets + merge->list.tables.count;
	for (struct target *table = merge->targets; table < end; table++) {
		table->copied = false;
		map_clear(&table->renumbered);
		TRY(table_largest_id(table->shape, merge->db, &table->last_id));
	}
	for (struct target *table = merge->targets; table < end; table++)
		TRY(copy_table(merge, table, input));
	return NULL;
}

/* A table comes after those that it refers to, so they have been judged already. */
static bool is_shared(const struct merge *merge, const struct table_shape *table)
{
	bool refers = false;
	for (int i = 0; i < (int)table->columns.count; i++) {
		int referred = table->columns.items[i].target;
		if (referred < 0 || i == table->id_column)
			continue;
		if (!merge->targets[referred].shared)
			return table->identity_column >= 0;
		refers = true;
	}
	return refers || table->identity_column >= 0;
}

struct error *merge_create(struct db *db, struct merge **out)
{
	AUTO(merge_free) struct merge *merge = calloc(1, sizeof(*merge));
	TRY_ALLOC(merge);
	merge->db = db;
	TRY(table_list_read(&merge->list, db));
	TRY_ALLOC(merge->targets = calloc(merge->list.tables.count, sizeof(*merge->targets)));
	for (size_t i = 0; i < merge->list.tables.count; i++) {
		const struct table_shape *shape = &merge->list.tables.items[i];
		merge->targets[i] = (struct target){ shape, is_shared(merge, shape),
						     MAP_OF_STRINGS(struct known_row),
						     MAP_OF(struct renumbering, from) };
	}
	TRY(db_run(db, sql_begin));
	*out = TAKE(merge);
	return NULL;
}

static struct error *note_doubts(struct db *db, struct notes *notes)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_merged_doubts));
	if (!db_next(&rows))
		return db_rows_error(&rows);
	if (db_int(&rows, "repeats"))
		TRY(notes_add(notes,
			      "recordings that repeat an earlier one, and so count again: %" PRId64,
			      db_int(&rows, "repeats")));
	if (db_int(&rows, "incomplete"))
		TRY(notes_add(notes, "recordings that are incomplete: %" PRId64,
			      db_int(&rows, "incomplete")));
	if (db_int(&rows, "source_count") > 1)
		TRY(notes_add(notes,
			      "the sources (%s) measure different things, which do not add up",
			      db_text(&rows, "sources")));
	return NULL;
}

struct error *merge_finish(struct merge *merge, struct notes *notes)
{
	TRY(db_run(merge->db, sql_mark_merged_analysed));
	TRY(note_doubts(merge->db, notes));
	return db_run(merge->db, sql_commit);
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; merge->targets && i < merge->list.tables.count; i++) {
		map_clear(&merge->targets[i].known);
		map_clear(&merge->targets[i].renumbered);
	}
	free(merge->targets);
	table_list_clear(&merge->list);
	free(merge);
}
