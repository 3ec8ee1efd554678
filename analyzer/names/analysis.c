#include "analyzer/names/analysis.h"

#include <malloc.h>
#include <sys/stat.h>

#include "analyzer/names/analysis.sql.h"
#include "analyzer/names/debug_worth.h"
#include "base/progress.h"
#include "base/text.h"
#include "schema/capture.h"
#include "schema/rollup.h"

enum {
	MOST_IDLE_BINARIES = 64,
	MOST_IDLE_FILE_BYTES = 1 << 30,
};

/* Lists the recordings, and makes the rollups of those whose writer did not get that far. */
static struct error *prepare_recordings(struct naming *naming)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_recordings));
	while (db_next(&rows)) {
		int64_t id = db_int(&rows, "id");
		struct recording *recording = map_insert(&naming->recordings, &id, NULL);
		TRY_ALLOC(recording);
		recording->slice_ns = db_int(&rows, "slice_ns");
	}
	TRY(db_rows_error(&rows));
	MAP_FOREACH(struct recording, recording, &naming->recordings)
		if (recording->slice_ns <= 0)
			TRY(rollup_rebuild(naming->db, recording->id, &recording->slice_ns));
	return NULL;
}

static struct error *mark_analysed(struct naming *naming)
{
	MAP_FOREACH(struct recording, recording, &naming->recordings)
		TRY(db_run(naming->db, sql_set_slice, DB_INT(recording->id),
			   DB_INT(recording->slice_ns)));
	return db_run(naming->db, sql_set_analysed);
}

typedef VEC(const char *) wrapper_names;

static struct error *read_recorded_wrappers(struct naming *naming, wrapper_names *names)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_wrappers));
	while (db_next(&rows))
		TRY_ALLOC(vec_push(names, arena_text(&naming->arena, db_text(&rows, "function"))));
	return db_rows_error(&rows);
}

/* `options` are those that the naming was started with. */
static struct error *fill_names(struct naming *naming, struct analysis_options *options,
				bool in_place)
{
	progress_phase("naming %s", text_basename(naming->db->path));
	AUTO_VEC wrapper_names recorded = { 0 };
	if (!options->wrapper_count) {
		TRY(read_recorded_wrappers(naming, &recorded));
		options->wrappers = recorded.items;
		options->wrapper_count = recorded.count;
	}
	TRY(prepare_recordings(naming));
	TRY(naming_run(naming));
	return in_place ? mark_analysed(naming) : NULL;
}

static struct error *analyse(struct db *db, const struct analysis_options *given, bool in_place)
{
	struct analysis_options options = *given;
	CLEANUP(naming_clear) struct naming naming;
	naming_start(&naming, db, &options);
	TRY(debug_worth_recall(&naming));
	TRY(db_exec(db, in_place ? sql_forget_names : sql_borrow_rollups));
	return fill_names(&naming, &options, in_place);
}

/* Ends the transaction that sql_begin started. */
static struct error *conclude(struct db *db, struct error *error, bool keep)
{
	progress_end();
	if (!error && keep && !(error = db_exec(db, sql_commit)))
		return NULL;
	return error_first(error, db_exec(db, sql_roll_back));
}

struct error *analysis_run(struct db *db, const struct analysis_options *options)
{
	TRY(db_exec(db, sql_begin));
	return conclude(db, analyse(db, options, true), true);
}

/* Programs come and go, and nothing is freed one by one. So in the end it all starts again. */
static bool holds_too_much(const struct naming *naming)
{
	int64_t idle = 0, idle_bytes = 0;
	MAP_FOREACH(struct named_module, module, &naming->modules) {
		if (!module->binary || module->is_present)
			continue;
		idle++;
		idle_bytes += module->size;
	}
	return idle > MOST_IDLE_BINARIES || idle_bytes > MOST_IDLE_FILE_BYTES;
}

struct error *analysis_run_next(struct naming **kept, struct db *db,
				const struct analysis_options *given)
{
	struct analysis_options options = *given;
	if (*kept && holds_too_much(*kept)) {
		analysis_forget(TAKE(*kept));
		malloc_trim(0);
	}
	if (*kept) {
		naming_restart(*kept, db, &options);
	} else {
		TRY_ALLOC(*kept = malloc(sizeof(**kept)));
		naming_start(*kept, db, &options);
		(*kept)->lasting = ARENA_OF_UNIQUE_TEXTS;
		(*kept)->is_one_of_many = true;
	}
	TRY(db_exec(db, sql_begin));
	return conclude(db, fill_names(*kept, &options, true), true);
}

void analysis_forget(struct naming *kept)
{
	if (kept)
		naming_clear(kept);
	free(kept);
}

static struct error *add_notes(struct db *db, const char *sql, struct notes *notes)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql));
	while (db_next(&rows))
		TRY(notes_add(notes, "%s", db_text(&rows, "note") ?: ""));
	return db_rows_error(&rows);
}

struct error *analysis_summarise(struct db *db, struct notes *notes)
{
	TRY(add_notes(db, sql_notes, notes));
	return add_notes(db, sql_coverage, notes);
}

/*
 * Worse is fewer names, for a reason that was not there before. A file without samples gets no note
 * and adds nothing to that count, but it may have named callers and allocation sites, so losing one
 * is worse too unless something else was gained.
 */
static struct error *analyse_and_compare(struct db *db, const struct analysis_options *options,
					 struct notes *notes, bool *worse)
{
	CLEANUP(notes_clear) struct notes all = { 0 }, lost = { 0 };
	int64_t names_before, names_after;
	TRY(db_integer(db, &names_before, sql_coverage));
	TRY(add_notes(db, sql_module_notes, &all));
	TRY(db_exec(db, sql_remember_detail));
	size_t old_notes = all.lines.count;
	TRY(analyse(db, options, true));
	TRY(db_integer(db, &names_after, sql_coverage));
	TRY(add_notes(db, sql_module_notes, &all));
	TRY(add_notes(db, sql_lost_detail, &lost));
	bool has_new_note = all.lines.count > old_notes;
	*worse = (has_new_note && names_after < names_before) ||
		 (lost.lines.count && names_after <= names_before);
	TRY(add_notes(db, sql_notes, notes));
	return has_new_note ? NULL : add_notes(db, sql_lost_detail, notes);
}

struct error *analysis_repeat(struct db *db, const struct analysis_options *options, bool force,
			      struct notes *notes)
{
	bool worse = false;
	TRY(db_exec(db, sql_begin));
	struct error *error = analyse_and_compare(db, options, notes, &worse);
	bool keep = force || !worse;
	/* Before the commit, after which the user can no longer stop us. */
	if (!error && keep)
		error = analysis_summarise(db, notes);
	TRY(conclude(db, error, keep));
	return keep ? NULL
		    : notes_add(notes,
				"%s keeps its earlier names, which are more complete; "
				"--force replaces them",
				db->path);
}

struct error *analysis_check_symfs(const char *symfs)
{
	struct stat status;
	if (symfs && (stat(symfs, &status) || !S_ISDIR(status.st_mode)))
		return error_new("--symfs %s: no such folder", symfs);
	return NULL;
}

struct error *analysis_open_with(const char *path, const char *symfs, struct notes *notes,
				 struct db **out)
{
	AUTO(db_close) struct db *db = NULL;
	TRY(capture_open(path, CAPTURE_READ, &db));
	int64_t unanalysed;
	TRY(db_integer(db, &unanalysed, sql_count_unanalysed));
	if (unanalysed) {
		TRY(capture_shadow_derived(db));
		TRY(db_exec(db, sql_begin));
		TRY(conclude(db, analyse(db, &(struct analysis_options){ symfs }, false), true));
		if (notes)
			TRY(add_notes(db, sql_missing_files, notes));
	}
	*out = TAKE(db);
	return NULL;
}

struct error *analysis_open(const char *path, struct db **db)
{
	return analysis_open_with(path, NULL, NULL, db);
}
