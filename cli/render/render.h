/* Prints documents as a table, JSON or CSV. */
#pragma once

#include <stdio.h>

#include "analyzer/present/json.h"
#include "cli/command.h"
#include "cli/render/terminal.h"

enum format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_JSON_LINES, /* only for a row_writer */
};

#define OPTION_FORMAT                                                                              \
	{                                                                                          \
		"format", 0, "FORMAT", "table (default), json or csv"                              \
	}

#define OPTION_TOP                                                                                 \
	{                                                                                          \
		"top", 0, "N", "show N rows, or 'all' (JSON and CSV: all by default)"              \
	}

/* These read --top, which leaves *top alone if it is absent, and --format. They fail for usage. */
MUST_CHECK struct error *render_top(const struct arguments *arguments, uint64_t *top);
MUST_CHECK struct error *render_format(const struct arguments *arguments, enum format *format);
/* CSV holds only the main table, so its warnings go to stderr. */
MUST_CHECK struct error *render_document(FILE *out, enum format format,
					 const struct document *document);
MUST_CHECK struct error *render_text(const struct terminal *terminal,
				     const struct document *document);
/* Consumes `value`, which may be NULL from a failure. An indent of 0 gives one line. */
MUST_CHECK struct error *render_json(FILE *out, json_t *value, int indent);
