#include "analyzer/names/debug_worth.h"

#include "analyzer/names/debug_worth.sql.h"
#include "analyzer/names/wrapper.h"

enum {
	/* Up to here, reading takes about a second at most. */
	LARGE_DEBUG_MIB = 100,
	/* A module with so many samples, and BUSY_SHARE of them all, is worth any wait. */
	BUSY_SAMPLES = 200,
};

static const double BUSY_SHARE = 0.01;

/* The samples whose names could gain from a module's debug information. */
struct stake {
	double samples, share;
	bool is_watched;
};

struct described_path {
	const char *path;
};

struct error *debug_worth_recall(struct naming *naming)
{
	naming->described = MAP_OF_STRINGS(struct described_path);
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_described_paths));
	while (db_next(&rows))
		TRY_ALLOC(map_insert(&naming->described, db_text(&rows, "path") ?: "", NULL));
	return db_rows_error(&rows);
}

static struct error *read_stake(struct db *db, int64_t module_id, struct stake *stake)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_stake, DB_INT(module_id)));
	if (db_next(&rows))
		*stake = (struct stake){ db_real(&rows, "samples"), db_real(&rows, "share"),
					 db_int(&rows, "is_watched") };
	return db_rows_error(&rows);
}

static bool is_busy(double samples, double share)
{
	return samples >= BUSY_SAMPLES && share >= BUSY_SHARE;
}

static uint64_t debug_mib(const struct named_module *module)
{
	return module->binary->debug_bytes >> 20;
}

bool debug_is_worth_reading(struct naming *naming, const struct named_module *module)
{
	if (naming->options->symbols_only)
		return false;
	if (naming->options->reads_all_debug_info || map_find(&naming->described, module->path))
		return true;
	/* Every run touches the C library and its like, and their insides seldom matter. */
	if (wrapper_is_module(module))
		return is_busy(module->samples, module->share);
	if (debug_mib(module) < LARGE_DEBUG_MIB)
		return true;
	struct stake stake = { 0 };
	struct error *error = read_stake(naming->db, module->id, &stake);
	bool is_unknown = error;
	error_free(error);
	return is_unknown || stake.is_watched || is_busy(stake.samples, stake.share) ||
	       stake.samples >= (double)debug_mib(module);
}

bool debug_was_too_large(const struct named_module *module)
{
	return module->is_present && module->binary && module->binary->debug_skipped &&
	       debug_mib(module) >= LARGE_DEBUG_MIB;
}

const char *debug_worth_remedy(const struct naming *naming)
{
	return naming->is_one_of_many ? "start `loadstone top` with --read-debug-info, or save a "
					"capture and run `loadstone analyze --read-debug-info`"
				      : "run `loadstone analyze --read-debug-info`";
}

const char *debug_worth_note(struct naming *naming, const struct named_module *module)
{
	if (!debug_was_too_large(module))
		return NULL;
	return arena_format(
		&naming->arena,
		"the debug information of %s was not read, as it is large (%llu MiB) and few samples "
		"need it, so its names are from symbols: for lines, types and fields, %s",
		module->path, (unsigned long long)debug_mib(module), debug_worth_remedy(naming));
}
