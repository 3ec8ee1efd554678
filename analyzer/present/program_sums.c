#include "analyzer/present/program_sums.h"

#include "analyzer/present/program_sums.sql.h"
#include "analyzer/query/units.h"
#include "base/text.h"

enum {
	MOST_NAMED = 4
};

static const double SOLE_PROGRAM_SHARE = 0.95;

static struct error *name_programs(struct db *db)
{
	int64_t is_named;
	TRY(db_integer(db, &is_named, sql_is_named));
	return is_named ? NULL : db_exec(db, sql_name_programs);
}

struct error *program_sums_add(struct report *report, bool by_program, struct table *table)
{
	TRY(name_programs(report->db));
	TRY(db_exec(report->db, sql_create_sums));
	TRY(db_exec(report->db, by_program ? sql_sum_programs : sql_sum_processes));
	return table_query(table, report->db, sql_sums, DB_INT(report->recordings > 1));
}

struct error *program_sums_add_headline(struct report *report, struct document *document)
{
	TRY(name_programs(report->db));
	AUTO_FREE char *line = NULL;
	int64_t others = 0;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_headline, DB_INT(MOST_NAMED)));
	while (db_next(&rows)) {
		double share = db_real(&rows, "share");
		if (!line && (share >= SOLE_PROGRAM_SHARE || share <= 0))
			return NULL;
		others = db_int(&rows, "programs") - MOST_NAMED;
		AUTO_FREE char *before = line;
		TRY_ALLOC(line = text_format("%s%s%s %.30s", before ?: "", before ? " · " : "",
					     format_percent(share).text,
					     db_text(&rows, "name") ?: "unknown"));
	}
	TRY(db_rows_error(&rows));
	if (!line)
		return NULL;
	return others > 0 ? notes_add(&document->headlines, "Programs: %s · %s more", line,
				      format_count((double)others).text)
			  : notes_add(&document->headlines, "Programs: %s", line);
}
