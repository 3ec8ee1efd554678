/* A document laid out as `report` prints it, with the lines that each row of its tables takes. */
#pragma once

#include "analyzer/query/document.h"
#include "cli/render/terminal.h"

enum {
	TYPED_BYTES = 256
};

/* How the user wants the rows. */
struct arrangement {
	char search[TYPED_BYTES];
	char sort_key[64]; /* a column's, or "" for the report's own order */
	bool is_reversed, shows_all_rows;
};

/* Starts zeroed, and borrows from the document. */
struct canvas {
	char *text;
	VEC(const char *) lines;  /* in `text`, with inks as terminal.h has them for a screen */
	struct row_marks marks;	  /* they count lines, not bytes */
	VEC(struct table) tables; /* the document's, with their rows as arranged */
};

/* `look` has no stream yet. Rankings grow to fill the height. */
MUST_CHECK struct error *canvas_paint(struct canvas *canvas, const struct document *document,
				      const struct arrangement *arrangement, struct terminal look,
				      size_t height);
void canvas_clear(struct canvas *canvas);
