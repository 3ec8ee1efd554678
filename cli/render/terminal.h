/* Text for people. Whatever is written through here cannot drive the terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/vec.h"

/* Where a table's row was printed, in bytes from the start of the stream. */
struct row_mark {
	const struct table *table;
	size_t row;	  /* its row_count stands for the line that tells of further rows */
	uint64_t columns; /* those that are shown, as bits */
	size_t titles, start, end;
	bool has_titles;
};

enum {
	MOST_SCREEN_ROWS = 1000 /* of one table */
};

struct row_marks {
	VEC(struct row_mark) list;
};

/* On a screen, this and the digit of an ink stand for the escape sequences. */
#define SCREEN_INK "\033"

struct terminal {
	FILE *out;
	size_t width; /* 0 for a pipe or a file, where nothing is cut, wrapped or drawn */
	bool colour;
	bool ascii;		 /* the locale is not UTF-8 */
	struct row_marks *marks; /* set for a screen of `top`, which has a cursor */
};

enum ink {
	INK_PLAIN,
	INK_BOLD,
	INK_DIM,
	INK_WARNING,
	INK_HOT,
	INK_WARM,
	INK_COOL,
	INK_COUNT,
};

struct terminal terminal_of(FILE *out);
bool terminal_wants_colour(void);
void terminal_write(const struct terminal *terminal, enum ink ink, const char *text, size_t bytes);
void terminal_repeat(const struct terminal *terminal, enum ink ink, const char *text, size_t times);
/* Whole lines. The first starts with `lead`, and the others are indented as far. */
void terminal_paragraph(const struct terminal *terminal, enum ink ink, const char *lead,
			const char *text);
/* Text to paste. Each line follows `indent`, and keeps its length and its tabs. */
void terminal_source(const struct terminal *terminal, const char *indent, const char *text);

/* The bytes of the character at `text`, valid or not, and the columns that it takes. */
size_t character_length(const char *text);
size_t character_width(const char *text);
/* The columns that text takes. */
size_t width_of(const char *text);
/* The bytes of the longest start of the text that fits. */
size_t bytes_within(const char *text, size_t width);
/* The same, but ending at a newline, or between words where it can. */
size_t bytes_of_line(const char *text, size_t width);
/* What follows such a line. */
const char *after_line(const char *text, size_t bytes);
