/* Prints documents as a table, JSON or CSV. */
#pragma once

#include <stdio.h>

#include "analyzer/present/json.h"
#include "cli/command.h"

enum format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
};

#define OPTION_FORMAT                                                                              \
	{                                                                                          \
		"format", 0, "FORMAT", "table (default), json or csv"                              \
	}

/* Reads --format. A failure is a usage error. */
MUST_CHECK struct error *render_format(const struct arguments *arguments, enum format *format);
/* CSV holds only the main table, so its warnings go to stderr. */
MUST_CHECK struct error *render_document(FILE *out, enum format format,
					 const struct document *document);
/* Consumes `value`, which may be NULL from a failure. An indent of 0 gives one line. */
MUST_CHECK struct error *render_json(FILE *out, json_t *value, int indent);
