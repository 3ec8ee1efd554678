#include "analyzer/present/annotation.h"

#include "analyzer/names/listing.h"
#include "analyzer/names/source_text.h"
#include "analyzer/present/annotation.sql.h"
#include "analyzer/present/stacks.h"
#include "analyzer/query/function_names.h"
#include "analyzer/query/phrase.h"
#include "base/number.h"

enum {
	NAMESAKES_NAMED = 5
};

/* Keeps the hottest of the functions that the name may mean. */
static struct error *settle_ambiguity(struct db *db, const char *name, struct notes *warnings)
{
	AUTO(table_free) struct table *stems = NULL;
	TRY(table_create("stems", (const struct column[]){ { "stem" }, { 0 } }, &stems));
	TRY(table_query(stems, db, sql_namesakes));
	if (stems->row_count < 2)
		return NULL;
	AUTO_FREE char *others = strdup("");
	for (size_t row = 1; row < MIN(stems->row_count, NAMESAKES_NAMED + 1); row++)
		others = phrase_append(others, ", ", table_text(stems, row, "stem") ?: "");
	TRY_ALLOC(others);
	const char *hottest = table_text(stems, 0, "stem") ?: "";
	TRY(notes_add(warnings,
		      "%zu functions are named like '%s', and this is the hottest, %s. Name another"
		      " in full: %s%s.",
		      stems->row_count, name, hottest, others,
		      stems->row_count > NAMESAKES_NAMED + 1 ? ", ..." : ""));
	return db_run(db, sql_keep_stem, DB_TEXT(hottest));
}

/* Fills matched_functions. Nameless code has *nameless_id, its hottest instruction, instead. */
static struct error *choose(struct db *db, const char *name, bool *known, int64_t *nameless_id,
			    struct notes *warnings)
{
	AUTO(table_free) struct table *hottest = NULL;
	TRY(table_create("hottest",
			 (const struct column[]){ { "function" }, { "instruction_id" }, { 0 } },
			 &hottest));
	TRY(table_query(hottest, db, sql_hottest, DB_TEXT(name)));
	const char *wanted = hottest->row_count ? table_text(hottest, 0, "function") : name;
	TRY(function_names_match(db, wanted, known));
	*nameless_id = wanted ? 0 : table_int(hottest, 0, "instruction_id");
	*known |= !wanted;
	return wanted ? settle_ambiguity(db, wanted, warnings) : NULL;
}

static struct error *gather_function(struct report *report)
{
	struct db *db = report->db;
	bool has_callers, calls_libraries = false;
	TRY(stacks_have_callers(report, &has_callers));
	TRY(function_names_find_callers(db, has_callers ? &calls_libraries : NULL));
	TRY(db_run(db, sql_annotate_function));
	TRY(db_run(db, sql_add_facts));
	if (calls_libraries)
		TRY(db_run(db, sql_add_library_calls));
	return db_run(db, sql_drop_unsampled);
}

static struct error *list_code(struct db *db, struct listing *listing, struct notes *warnings)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_to_list));
	while (db_next(&rows))
		TRY(listing_add(listing, db_int(&rows, "module_id"), db_int(&rows, "offset"),
				db_text(&rows, "function"), warnings));
	TRY(db_rows_error(&rows));
	VEC_FOREACH(it, &listing->instructions)
		TRY(db_run(db, sql_add_code, DB_INT(it->module_id), DB_INT(it->offset),
			   DB_INT(it->length), DB_INT(it->address), DB_TEXT(it->text),
			   DB_TEXT(it->file), DB_ID(it->line)));
	return NULL;
}

/* An inlined function's last braces have no code, but it looks cut off without them. */
static bool closes_block(const char *line, const char *declaration)
{
	size_t indent = strspn(line, " \t");
	return line[indent] == '}' && indent >= strspn(declaration, " \t");
}

static struct error *list_lines(struct db *db, struct listing *listing)
{
	VEC_FOREACH(it, &listing->stretches) {
		const struct source_text *text =
			source_text_of(&listing->naming, it->module, it->file);
		for (int64_t line = MAX(it->first, 1); line <= (int64_t)text->line_count; line++) {
			if (line > it->last && !closes_block(text->lines[line - 1],
							     text->lines[MAX(it->first, 1) - 1]))
				break;
			TRY(db_run(db, sql_add_line, DB_INT(it->module->id), DB_TEXT(it->file),
				   DB_INT(line), DB_TEXT(it->function)));
		}
	}
	return NULL;
}

static struct error *read_file(struct naming *naming, struct named_module *module, const char *path,
			       struct notes *warnings)
{
	const struct source_text *text = source_text_of(naming, module, path);
	if (text->problem)
		return notes_add(warnings,
				 "No source: %s. Put the file as it was compiled under DIR, and add"
				 " --symfs DIR.",
				 text->problem);
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_lines_of_file, DB_INT(module->id), DB_TEXT(path)));
	while (db_next(&rows))
		TRY(db_run(naming->db, sql_set_source, DB_INT(db_int(&rows, "id")),
			   DB_TEXT(source_text_line(naming, module, path, db_int(&rows, "line")))));
	return db_rows_error(&rows);
}

static struct error *read_sources(struct naming *naming, struct notes *warnings)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_files));
	while (db_next(&rows)) {
		struct named_module *module = naming_find(&naming->modules, &rows, "module_id");
		if (module && module->binary)
			TRY(read_file(naming, module, db_text(&rows, "file"), warnings));
	}
	TRY_ALLOC(!naming_ran_short(naming));
	return db_rows_error(&rows);
}

struct error *annotation_gather(struct report *report, const char *name, bool *known,
				struct notes *warnings)
{
	struct db *db = report->db;
	int64_t nameless_id = 0;
	TRY(db_exec(db, sql_create));
	TRY(choose(db, name, known, &nameless_id, warnings));
	TRY(nameless_id ? db_run(db, sql_annotate_instruction, DB_INT(nameless_id))
			: gather_function(report));
	CLEANUP(listing_clear) struct listing listing = { 0 };
	TRY(listing_start(&listing, db, report->wishes.symfs));
	TRY(list_code(db, &listing, warnings));
	if (nameless_id) {
		TRY(db_run(db, sql_annotate_listed));
		TRY(db_run(db, sql_add_facts));
	}
	TRY(list_lines(db, &listing));
	TRY(db_exec(db, sql_link));
	return read_sources(&listing.naming, warnings);
}
