#include "schema/migration.h"

#include <assert.h>
#include <string.h>

#include "base/number.h"
#include "schema/migration.sql.h"
#include "schema/migrations/from_1.sql.h"

static const struct migration {
	const char *read, *retire;
} migrations[] = {
	[1] = { sql_read_format_1, sql_retire_format_1 },
};
static_assert(COUNT_OF(migrations) == CAPTURE_FORMAT_VERSION,
	      "each older format needs a migration");

static const struct migration *migration_from(int64_t version)
{
	assert(version >= 1 && version < CAPTURE_FORMAT_VERSION);
	return &migrations[version];
}

struct error *migration_disguise(struct db *db, int64_t version)
{
	return db_exec(db, migration_from(version)->read);
}

static struct error *list_wanted(struct db *db, struct db *model)
{
	TRY(db_exec(db, sql_create_wanted));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(model, &rows, sql_model_entries));
	while (db_next(&rows))
		TRY(db_run(db, sql_add_wanted, DB_TEXT(db_text(&rows, "type")),
			   DB_TEXT(db_text(&rows, "name")), DB_TEXT(db_text(&rows, "sql"))));
	return db_rows_error(&rows);
}

static struct error *write_script(struct db *db, const struct migration *migration, char **script)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_rewrite_script, DB_TEXT(migration->retire)));
	const char *text = db_next(&rows) ? db_text(&rows, "script") : NULL;
	TRY(db_rows_error(&rows));
	TRY_ALLOC(text && (*script = strdup(text)));
	return NULL;
}

struct error *migration_rewrite(struct db *db, int64_t version, struct db *model)
{
	assert(!sqlite3_get_autocommit(db->handle));
	TRY(list_wanted(db, model));
	AUTO_FREE char *script = NULL;
	TRY(write_script(db, migration_from(version), &script));
	return db_exec(db, script);
}
