#include "analyzer/query/function_names.h"

#include <string.h>

#include "analyzer/query/function_names.sql.h"
#include "base/text.h"

/* gcc moves the body of a parallel loop into a function with this suffix. */
#define OPENMP_SUFFIX "._omp_fn"

/* The bytes of "operator<<" and its like, whose signs are no brackets; else 0. */
static size_t operator_length(const char *at)
{
	if (!text_starts_with(at, "operator"))
		return 0;
	size_t word = strlen("operator");
	bool is_pair = text_starts_with(at + word, "()") || text_starts_with(at + word, "[]");
	return word + (is_pair ? 2 : strspn(at + word, "<>=-"));
}

char *function_names_stem(const char *name)
{
	char *stem = calloc(strlen(name) + 1, 1), *end = stem;
	/* Of Rust's "<Type as Trait>::method", the type stays. */
	bool in_owner = *name == '<';
	size_t depth = 0;
	for (const char *at = name + in_owner; stem && *at; at++) {
		if (!depth && (text_starts_with(at, OPENMP_SUFFIX) || text_equal(at, " const")))
			break;
		size_t length = depth ? 0 : operator_length(at);
		if (length) {
			end = mempcpy(end, at, length);
			at += length - 1;
		} else if (in_owner && !depth && (*at == '>' || text_starts_with(at, " as "))) {
			in_owner = false;
			depth = *at != '>';
		} else if (strchr("<([", *at)) {
			while (!depth && end > stem && strchr(": ", end[-1]))
				*--end = 0;
			depth++;
		} else if (depth) {
			depth -= strchr(">)]", *at) && at[-1] != '-';
		} else if (end > stem || *at != ':') {
			*end++ = *at;
		}
	}
	return stem;
}

/* Whether `wanted` is the name without some of its outer scopes. */
static bool is_tail(const char *name, const char *wanted)
{
	size_t length = strlen(name), tail = strlen(wanted);
	return tail && tail < length && text_ends_with(name, wanted) &&
	       strchr(":. ", name[length - tail - 1]);
}

int function_names_distance(const char *name, const char *wanted)
{
	if (text_equal(name, wanted) || (text_starts_with(name, wanted) &&
					 text_starts_with(name + strlen(wanted), OPENMP_SUFFIX)))
		return 1;
	if (strchr(wanted, '<') && is_tail(name, wanted))
		return 2;
	AUTO_FREE char *stem = function_names_stem(name),
		       *wanted_stem = function_names_stem(wanted);
	if (!stem || !wanted_stem)
		return -1;
	if (*stem && text_equal(stem, wanted_stem))
		return 3;
	if (is_tail(stem, wanted_stem))
		return 4;
	/* A type's name is in the arguments of many templates that have little to do with it. */
	return strstr(stem, wanted) ? 5 : strstr(name, wanted) ? 6 : 0;
}

struct error *function_names_match(struct db *db, const char *wanted, bool *any)
{
	TRY(db_exec(db, sql_create_matches));
	if (wanted)
		TRY(db_run(db, sql_match, DB_TEXT(wanted)));
	*any = wanted && sqlite3_changes(db->handle);
	return NULL;
}

struct error *function_names_find_callers(struct db *db, bool *any)
{
	int64_t found;
	TRY(db_exec(db, sql_find_own_callers));
	if (!any)
		return NULL;
	TRY(db_integer(db, &found, sql_any_called));
	*any = found;
	return NULL;
}
