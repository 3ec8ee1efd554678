#include "analyzer/present/export/folded.h"

#include "analyzer/present/stacks.h"
#include "analyzer/present/stacks.sql.h"
#include "base/text.h"

struct folded_line {
	const char *frames;
	double count;
};

struct folding {
	struct map lines;
	VEC(char) frames;
	bool by_samples, with_host;
};

static void folding_clear(struct folding *folding)
{
	map_clear(&folding->lines);
	vec_free(&folding->frames);
}

/* The format cannot quote, so a name loses what would end its frame or its line. */
static struct error *add_frame(struct folding *folding, const char *name)
{
	if (!name)
		return NULL;
	size_t length = strlen(name);
	TRY_ALLOC(vec_reserve(&folding->frames, folding->frames.count + length + 2));
	if (folding->frames.count)
		folding->frames.items[folding->frames.count++] = ';';
	char *frame = memcpy(folding->frames.items + folding->frames.count, name, length + 1);
	text_make_printable(frame);
	for (char *at = frame; (at = strchr(at, ';'));)
		*at = ',';
	folding->frames.count += length;
	return NULL;
}

static struct error *fold(void *context, const struct exported_stack *stack)
{
	struct folding *folding = context;
	folding->frames.count = 0;
	if (folding->with_host)
		TRY(add_frame(folding, stack->host ? stack->host : "[unknown]"));
	TRY(add_frame(folding, stack->comm && *stack->comm ? stack->comm : "[unknown]"));
	for (size_t i = stack->codes.count; i--;) {
		const struct code *code = stack->codes.items[i];
		for (size_t depth = code->lines.count; depth--;)
			TRY(add_frame(folding, code->lines.items[depth].function));
	}
	TRY(add_frame(folding, stack->object));
	TRY(add_frame(folding, stack->field));
	struct folded_line *line = map_insert(&folding->lines, folding->frames.items, NULL);
	TRY_ALLOC(line);
	line->count += folding->by_samples ? (double)stack->samples : stack->cost;
	return NULL;
}

static int by_frames(const void *left, const void *right)
{
	const struct folded_line *a = left, *b = right;
	return strcmp(a->frames, b->frames);
}

struct error *folded_write(struct report *report, FILE *out, struct notes *notes)
{
	int64_t equal_costs, hosts;
	TRY(db_integer(report->db, &equal_costs, sql_equal_costs));
	TRY(db_integer(report->db, &hosts, sql_count_hosts));
	CLEANUP(folding_clear)
	struct folding folding = { MAP_OF_STRINGS(struct folded_line), .by_samples = equal_costs,
				   .with_host = hosts > 1 };
	TRY(stacks_walk(report, true, fold, &folding));

	AUTO_VEC VEC(struct folded_line) sorted = { 0 };
	MAP_FOREACH(struct folded_line, line, &folding.lines)
		TRY_ALLOC(line->count < 1 || vec_push(&sorted, *line));
	vec_sort(&sorted, by_frames);
	VEC_FOREACH(line, &sorted)
		fprintf(out, "%s %.0f\n", line->frames, line->count);
	if (equal_costs || !sorted.count)
		return NULL;
	return notes_add(notes, "the counts are %s%s; --metric takes %s",
			 report->metric.description,
			 report->metric.omits_stores ? ", which leaves stores out" : "",
			 report->metric.choices);
}
