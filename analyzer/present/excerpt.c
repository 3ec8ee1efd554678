#include "analyzer/present/excerpt.h"

#include "base/number.h"
#include "base/text.h"

enum {
	ROWS_SHOWN_WHOLE = 50,
	HOT_ROWS = 12,
	NEIGHBOURS = 2, /* on each side of a hot row */
	TAB_WIDTH = 4,
};

/* Of the hottest row, for another to be hot. */
static const double LEAST_HOT_PART = 0.03;

struct ranked_row {
	size_t row;
	double weight;
	int64_t samples;
};

static int hottest_first(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;
	int order = COMPARE(b->weight, a->weight) ?: COMPARE(b->samples, a->samples);
	return order ?: COMPARE(a->row, b->row);
}

static struct error *mark_hot(const struct table *table, size_t top, bool *keep)
{
	AUTO_VEC VEC(struct ranked_row) ranked = { 0 };
	for (size_t row = 0; row < table->row_count; row++) {
		double weight =
			table_real(table, row, "share") + table_real(table, row, "store_share");
		TRY_ALLOC(
			vec_push(&ranked, (struct ranked_row){ row, weight,
							       table_int(table, row, "samples") }));
	}
	vec_sort(&ranked, hottest_first);
	size_t reach = top ? 0 : NEIGHBOURS;
	for (size_t i = 0; i < MIN(ranked.count, top ?: HOT_ROWS); i++) {
		const struct ranked_row *it = &ranked.items[i];
		if (!top && (!it->samples || it->weight < LEAST_HOT_PART * ranked.items->weight))
			break;
		for (size_t row = it->row - MIN(it->row, reach);
		     row <= it->row + reach && row < ranked.count; row++)
			keep[row] = true;
	}
	/* A rule in place of one row would save nothing. */
	for (size_t row = 1; !top && row + 1 < ranked.count; row++)
		keep[row] |= keep[row - 1] && keep[row + 1];
	return NULL;
}

static struct error *add_headings(struct table *table, const bool *keep)
{
	const char *section = NULL;
	for (size_t row = 0; row < table->row_count; row++) {
		if (!keep[row])
			continue;
		if (!text_equal(section, table_text(table, row, "section")))
			TRY(table_set(table, row, "heading",
				      table_get(table, row, "section_title")));
		else if (row && (!keep[row - 1] || table_int(table, row, "follows_gap")))
			TRY(table_set(table, row, "heading", DB_TEXT("…")));
		section = table_text(table, row, "section");
	}
	return NULL;
}

struct error *excerpt_make(struct table *table, const struct view_wishes *wishes)
{
	AUTO_FREE bool *keep = calloc(table->row_count + 1, sizeof(*keep));
	TRY_ALLOC(keep);
	if (wishes->top || (wishes->for_screen && table->row_count > ROWS_SHOWN_WHOLE))
		TRY(mark_hot(table, wishes->top, keep));
	else
		memset(keep, true, table->row_count);
	TRY(add_headings(table, keep));
	table_sift(table, keep);
	return NULL;
}

/* The caller's to free. Blanks at the end go too. */
static char *expand_tabs(const char *line)
{
	char *expanded = calloc(strlen(line) + 1, TAB_WIDTH);
	size_t length = 0;
	for (; expanded && *line; line++) {
		size_t width = *line == '\t' ? TAB_WIDTH - length % TAB_WIDTH : 1;
		memset(expanded + length, *line == '\t' ? ' ' : *line, width);
		length += width;
	}
	while (length && expanded[length - 1] == ' ')
		expanded[--length] = 0;
	return expanded;
}

struct error *excerpt_show_source(struct table *table, const char *source, const char *shown)
{
	size_t margin = SIZE_MAX;
	for (size_t row = 0; row < table->row_count; row++) {
		AUTO_FREE char *line = expand_tabs(table_text(table, row, source) ?: "");
		TRY_ALLOC(line);
		if (*line && *line != '#') /* a directive stands at the edge, wherever it is */
			margin = MIN(margin, strspn(line, " "));
		TRY(table_set(table, row, shown, DB_TEXT(line)));
	}
	for (size_t row = 0; row < table->row_count; row++) {
		const char *line = table_text(table, row, shown);
		TRY(table_set(table, row, shown, DB_TEXT(line + MIN(margin, strspn(line, " ")))));
	}
	return NULL;
}
