#include "analyzer/names/analysis.h"

#include "analyzer/names/analysis.sql.h"
#include "analyzer/names/naming.h"
#include "schema/capture.h"
#include "schema/rollup.h"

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

static struct error *analyse(struct db *db, const struct analysis_options *options, bool in_place)
{
	CLEANUP(naming_clear) struct naming naming;
	naming_start(&naming, db, options);
	TRY(db_exec(db, in_place ? sql_forget_names : sql_borrow_rollups));
	TRY(prepare_recordings(&naming));
	TRY(naming_run(&naming));
	return in_place ? mark_analysed(&naming) : NULL;
}

/* Ends the transaction that sql_begin started. */
static struct error *conclude(struct db *db, struct error *error, bool keep)
{
	if (!error && keep && !(error = db_exec(db, sql_commit)))
		return NULL;
	return error_first(error, db_exec(db, sql_roll_back));
}

struct error *analysis_run(struct db *db, const struct analysis_options *options)
{
	TRY(db_exec(db, sql_begin));
	return conclude(db, analyse(db, options, true), true);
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
	TRY(conclude(db, error, force || !worse));
	if (worse && !force)
		return notes_add(notes,
				 "%s keeps its earlier names, which are more complete; "
				 "--force replaces them",
				 db->path);
	return analysis_summarise(db, notes);
}

struct error *analysis_open(const char *path, struct db **out)
{
	AUTO(db_close) struct db *db = NULL;
	TRY(capture_open(path, CAPTURE_READ, &db));
	int64_t unanalysed;
	TRY(db_integer(db, &unanalysed, sql_count_unanalysed));
	if (unanalysed) {
		TRY(capture_shadow_derived(db));
		TRY(db_exec(db, sql_begin));
		TRY(conclude(db, analyse(db, &(struct analysis_options){ 0 }, false), true));
	}
	*out = TAKE(db);
	return NULL;
}
