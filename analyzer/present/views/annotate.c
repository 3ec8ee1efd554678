#include "analyzer/present/annotation.h"
#include "analyzer/present/excerpt.h"
#include "analyzer/present/line_sums.h"
#include "analyzer/present/view.h"
#include "analyzer/present/views/annotate.sql.h"
#include "analyzer/query/units.h"

enum {
	LONGEST_LINE = 400 /* in characters; generated source can have far longer ones */
};

/* A line without samples has a share of 0, which the screen leaves blank. */
/* clang-format off */
#define ANNOTATED_COLUMNS                                                                          \
	EXCERPT_COLUMNS,                                                                           \
	{ "share", COLUMN_SHARE, .flags = DATA_ONLY },                                             \
	{ "shown_share", COLUMN_SHARE, "share", SHOW_ONLY },                                       \
	{ "share_error", COLUMN_MARGIN, .flags = DATA_ONLY },                                      \
	{ "store_share", COLUMN_SHARE, "of stores" },                                              \
	{ "samples", COLUMN_COUNT, .flags = DATA_ONLY },                                           \
	{ "module", COLUMN_PATH, .flags = DATA_ONLY },                                             \
	{ "file", COLUMN_PATH, .flags = DATA_ONLY },                                               \
	{ "line", COLUMN_NUMBER, .flags = DIM }
/* clang-format on */

static const struct column line_columns[] = {
	ANNOTATED_COLUMNS,
	{ "function", COLUMN_NAME, .flags = DATA_ONLY },
	{ "source", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "shown_source", COLUMN_TEXT, "source", SHOW_ONLY | ROOMY },
	LINE_USE_COLUMNS,
	{ 0 },
};

static const struct column instruction_columns[] = {
	ANNOTATED_COLUMNS,
	{ "address", COLUMN_HEX, .flags = DATA_ONLY },
	{ "offset", COLUMN_HEX, .flags = DATA_ONLY },
	{ "shown_address", COLUMN_HEX, "address", SHOW_ONLY | DIM },
	{ "instruction", COLUMN_TEXT, .flags = ROOMY },
	LINE_USE_COLUMNS,
	{ 0 },
};

/* The code is the point here, so on a narrow screen its data goes beneath it. */
static struct error *add_table(struct document *document, const char *key,
			       const struct column *columns, struct table **table)
{
	TRY(document_add_table(document, key, columns, table));
	table_column(*table, "member")->flags |= DATA_ONLY;
	table_column(*table, "op")->flags |= DATA_ONLY;
	table_column(*table, "others")->flags |= DATA_ONLY;
	table_column(*table, "object_label")->spare = 1;
	table_column(*table, "object_label")->flags = SPILLS;
	table_column(*table, "object_share")->flags |= SPILLS;
	table_column(*table, "field")->spare = 1;
	table_column(*table, "field")->flags = SPILLS;
	return NULL;
}

static struct error *add_lines(struct report *report, struct table *table)
{
	TRY(line_sums_make(report, sql_facts_by_line));
	TRY(table_query(table, report->db, sql_lines, DB_INT(LONGEST_LINE)));
	TRY(excerpt_make(table, &report->wishes));
	return excerpt_show_source(table, "source", "shown_source");
}

static struct error *add_instructions(struct report *report, struct document *document,
				      struct table **table)
{
	TRY(add_table(document, "instructions", instruction_columns, table));
	TRY(line_sums_make(report, sql_facts_by_instruction));
	TRY(table_query(*table, report->db, sql_instructions));
	return excerpt_make(*table, &report->wishes);
}

static struct error *describe(const struct table *whole, struct table *table)
{
	int64_t samples = table_int(whole, 0, "samples");
	const char *function = table_text(whole, 0, "function");
	return table_set_title(table, "%s%s: %s, %s sample%s",
			       function ? "" : "A function without a name in ",
			       function ?: table_text(whole, 0, "module") ?: "no file",
			       format_percent(table_real(whole, 0, "share")).text,
			       format_count(samples).text, plural(samples));
}

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	static const struct column whole_columns[] = {
		{ "function" },	 { "module" },	    { "share" }, { "samples" },
		{ "has_lines" }, { "unread_note" }, { 0 },
	};
	const char *name = operand ?: report->filter.function;
	bool known;
	TRY(annotation_gather(report, name, &known, &document->warnings));
	if (operand && !known)
		return error_new(
			"%s has no sampled function named like '%s'; 'loadstone report code'"
			" lists them",
			report->db->path, operand);
	AUTO(table_free) struct table *whole = NULL;
	TRY(table_create("whole", whole_columns, &whole));
	TRY(table_query(whole, report->db, sql_whole));
	bool is_sampled = table_int(whole, 0, "samples");
	bool lacks_lines = is_sampled && !table_int(whole, 0, "has_lines");

	struct table *lines, *instructions = NULL;
	TRY(add_table(document, MAIN_TABLE, line_columns, &lines));
	TRY(add_lines(report, lines));
	if (report->wishes.assembly || lacks_lines)
		TRY(add_instructions(report, document, &instructions));
	if (report->wishes.assembly)
		document->csv_table = "instructions";
	if (!is_sampled)
		return name && known ? notes_add(&lines->notes, "No %ssample is in '%s' itself.",
						 report->filtered ? "chosen " : "", name)
				     : NULL;
	lines->data_only = lacks_lines;
	const char *unread = table_text(whole, 0, "unread_note");
	if (lacks_lines && unread)
		TRY(notes_add(&document->warnings, "Here are only the instructions, since %s.",
			      unread));
	else if (lacks_lines)
		TRY(notes_add(&document->warnings,
			      "This code has no line numbers, so here are its instructions. For"
			      " source, build it with -g, or install its debug package and run"
			      " `loadstone analyze --read-debug-info`."));
	else if (!instructions)
		TRY(notes_add(&document->notes, "%s adds the assembly.",
			      report->wishes.has_keys ? "The key a" : "--asm"));
	return describe(whole, lacks_lines ? instructions : lines);
}

const struct view view_annotate = {
	.name = "annotate",
	.summary = "a function's source, with each line's share and data",
	.operand = "FUNCTION",
	.off_page = true,
	.reads_code = true,
	.build = build,
};
