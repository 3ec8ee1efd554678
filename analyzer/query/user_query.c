#include "analyzer/query/user_query.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

static bool is_among(const char *word, size_t length, const char *const *known)
{
	for (; *known; known++)
		if (strlen(*known) == length && strncasecmp(word, *known, length) == 0)
			return true;
	return false;
}

static bool only_asks(const char *pragma, const char *argument)
{
	static const char *const with_argument[] = {
		"table_info",
		"table_xinfo",
		"table_list",
		"index_info",
		"index_xinfo",
		"index_list",
		"integrity_check",
		"foreign_key_list",
		"quick_check",
		"foreign_key_check",
		NULL,
	};
	static const char *const acting[] = { "wal_checkpoint", "incremental_vacuum", "optimize",
					      NULL };
	return argument ? is_among(pragma, strlen(pragma), with_argument)
			: !is_among(pragma, strlen(pragma), acting);
}

static int authorize(void *context, int action, const char *first, const char *second,
		     const char *database, const char *view)
{
	(void)context;
	(void)view;
	switch (action) {
	case SQLITE_SELECT:
	case SQLITE_READ:
	case SQLITE_FUNCTION:
	case SQLITE_RECURSIVE:
		return SQLITE_OK;
	case SQLITE_PRAGMA:
		return only_asks(first, second) ? SQLITE_OK : SQLITE_DENY;
	case SQLITE_UPDATE:
		/* SQLite asks this to set up json_each and its kind. The file is open read-only. */
		if (text_equal(first, "sqlite_master"))
			return SQLITE_OK;
		/* fall through */
	default:
		return text_equal(database, "temp") ? SQLITE_OK : SQLITE_DENY;
	}
}

void user_query_restrict(struct db *db)
{
	/* VACUUM INTO attaches its output, so this stops it too. */
	sqlite3_limit(db->handle, SQLITE_LIMIT_ATTACHED, 0);
	sqlite3_set_authorizer(db->handle, authorize, NULL);
}

static struct error *refuse_writing(void)
{
	return error_new(
		"captures are read-only here: a query can only select, or make TEMP tables;"
		" to change one, use sqlite3 on a copy");
}

static struct error *explain_failure(struct db *db, const char *script)
{
	int code = sqlite3_errcode(db->handle);
	const char *message = sqlite3_errmsg(db->handle);
	if (code == SQLITE_AUTH || code == SQLITE_READONLY ||
	    text_starts_with(message, "cannot modify"))
		return refuse_writing();
	if (code != SQLITE_ERROR)
		return db_error(db);
	if (text_starts_with(message, "no such table"))
		return error_new(
			"%s; the views are samples, objects, fields, stacks, allocation_stacks, "
			"placement, first_touches, hint_faults, threads, processes, nodes, caches, "
			"captures and account",
			message);
	if (text_starts_with(message, "no such column"))
		return error_new(
			"%s; loadstone sql 'PRAGMA table_info(samples)' lists a view's columns%s",
			message, strchr(script, '"') ? ", and text goes in 'single quotes'" : "");
	return error_new("in the query: %s", message);
}

struct error *user_query_prepare(struct db *db, const char **script, struct db_rows *rows)
{
	*rows = (struct db_rows){ .db = db };
	while (!rows->statement && **script) {
		const char *start = *script;
		if (sqlite3_prepare_v2(db->handle, start, -1, &rows->statement, script) !=
		    SQLITE_OK)
			return explain_failure(db, start);
	}
	const char *text = rows->statement ? sqlite3_sql(rows->statement) : "";
	/* The authorizer is not asked about VACUUM until it runs. */
	return strncasecmp(text + strspn(text, " \t\r\n"), "vacuum", strlen("vacuum")) == 0
		       ? refuse_writing()
		       : NULL;
}

/* By name: `addr`, `s.ip`, `min(addr)`, `first_addr`, `addr & -64`; not `count(addr)`. */
static bool is_address(const char *name)
{
	static const char *const addresses[] = { "addr",      "phys_addr", "address",  "ip",
						 "cacheline", "page",	   "data_src", NULL };
	bool wrapped = strncasecmp(name, "min(", 4) == 0 || strncasecmp(name, "max(", 4) == 0;
	const char *word = name + (wrapped ? 4 : 0);
	size_t length = 0;
	while (isalnum((unsigned char)word[length]) || word[length] == '_' || word[length] == '.')
		length++;
	const char *rest = word + length + strspn(word + length, " ");
	if (wrapped ? !text_equal(rest, ")") : *rest && *rest != '&')
		return false;
	const char *dot = memrchr(word, '.', length);
	const char *start = dot ? dot + 1 : word;
	length -= (size_t)(start - word);
	return is_among(start, length, addresses) ||
	       (length > 5 && strncasecmp(start + length - 5, "_addr", 5) == 0);
}

struct error *user_query_columns(const struct db_rows *rows, struct table **out)
{
	AUTO(table_free) struct table *table = NULL;
	TRY(table_create("rows", NULL, &table));
	for (int i = 0; i < sqlite3_column_count(rows->statement); i++) {
		const char *name = sqlite3_column_name(rows->statement, i);
		TRY_ALLOC(name);
		AUTO_FREE char *key = table_column(table, name) ? text_format("%s:%d", name, i + 1)
								: strdup(name);
		TRY_ALLOC(key);
		text_repair(key);
		bool hex = is_address(name);
		TRY(table_add_column(table,
				     &(struct column){ key, hex ? COLUMN_HEX : COLUMN_NUMBER }));
	}
	*out = TAKE(table);
	return NULL;
}
