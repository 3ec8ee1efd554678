#include "analyzer/present/program_sums.h"

#include "analyzer/present/program_sums.sql.h"
#include "analyzer/query/units.h"
#include "base/text.h"

enum {
	MOST_NAMED = 4
};

static const double SOLE_PROGRAM_SHARE = 0.95;

struct error *program_sums_add(struct report *report, bool by_program, struct table *table)
{
	TRY(db_run(report->db, sql_name_programs));
	return table_query(table, report->db, sql_sums, DB_INT(by_program),
			   DB_INT(report->recordings > 1));
}

struct error *program_sums_add_headline(struct report *report, struct document *document)
{
	TRY(db_run(report->db, sql_name_programs));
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
