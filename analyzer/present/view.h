/*
 * A view is one file, analyzer/present/views/NAME.c, that defines `const struct view view_NAME`.
 * The build lists those files, so a view reaches `report`, its help, every format, `top` and the
 * page by itself. It queries what report.h describes, and adds tables and notes to a document. One
 * of its tables is MAIN_TABLE, even if that has no rows. threads.c is a short example.
 */
#pragma once

#include "analyzer/query/report.h"

struct view {
	const char *name;
	const char *summary; /* at most 60 columns, for --help */
	const char *operand; /* its name in the help, if the view takes one */
	bool off_page;	     /* it gets no section of the page */
	bool reads_code;     /* from binaries and source files, so it takes --asm and --symfs */
	/* `operand` is NULL if none was given. The page gives none, so that must not fail. */
	struct error *(*build)(struct report *report, const char *operand,
			       struct document *document);
};

#define DEFAULT_VIEW "summary"

enum {
	SCREEN_ROWS = 20 /* what suits a view's main table */
};

/* The columns that start a ranked table. See share() and the others in report.h. */
/* clang-format off */
#define SHARE_COLUMNS                                                                              \
	{ "share", COLUMN_SHARE, .flags = WITH_BAR },                                              \
	{ "share_error", COLUMN_MARGIN, "", ATTACHED | DIM, 1 },                                   \
	{ "store_share", COLUMN_SHARE, "of stores", RESCUES }

/* Those that end a table of threads, processes or programs. */
#define TASK_DATA_COLUMNS                                                                          \
	{ "remote_share", COLUMN_PERCENT, "remote", .spare = 3 },                                  \
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },                                        \
	OBJECT_COLUMNS("hottest object"),                                                          \
	{ "object_share", COLUMN_PERCENT, "", ATTACHED | DIM }
/* clang-format on */

/* Ends with NULL. */
extern const struct view *const views[];

const struct view *view_find(const char *name);
/* The whole report: how far to trust the capture, with the table "capture", and then the view. */
MUST_CHECK struct error *view_build(const struct view *view, struct report *report,
				    const char *operand, struct document *document);
/* Adds a table that --top applies to. */
MUST_CHECK struct error *view_add_ranking(struct document *document, const char *key,
					  const struct column *columns, size_t screen_rows,
					  struct table **table);
