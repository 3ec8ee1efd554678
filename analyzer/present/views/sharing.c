#include "analyzer/diagnose/sharing/remedy.h"
#include "analyzer/present/json.h"
#include "analyzer/present/view.h"
#include "analyzer/query/phrase.h"
#include "analyzer/query/units.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_ROWS = 1 << 18, /* a line with a ten-thousandth of the samples still gets 26 */
	LINES_ON_SCREEN = 5,
	SIDES_ON_SCREEN = 12,
	WIDEST_ALIGNED_LABEL = 32,
};

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "cacheline", COLUMN_HEX },
	{ "verdict", COLUMN_TEXT, .flags = ALERT },
	{ "lines", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "samples", COLUMN_COUNT, .spare = 3 },
	{ "hitm", COLUMN_COUNT, .spare = 2 },
	{ "handovers", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "threads", COLUMN_COUNT, .spare = 5 },
	{ "processes", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "type", COLUMN_NAME, .flags = DATA_ONLY },
	OBJECT_COLUMNS("object"),
	{ "fields", COLUMN_JSON },
	{ "sides", COLUMN_JSON, .flags = DATA_ONLY },
	{ "evidence", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "advice", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "story", COLUMN_DETAIL, .flags = SHOW_ONLY },
	{ "other_sides", COLUMN_DETAIL, .flags = SHOW_ONLY | DATA_ONLY }, /* its "and 6 more" */
	{ "declaration", COLUMN_SOURCE },
	{ 0 },
};

/* Frees `line`. */
static void add_to_story(char **story, char *line)
{
	*story = phrase_append(*story, "\n", line);
	free(line);
}

static json_t *list_fields(const struct sides *sides)
{
	AUTO(json_decref) json_t *fields = json_array();
	VEC_FOREACH(side, &sides->list) {
		const struct side *first = sides->list.items;
		while (!text_equal(first->name, side->name))
			first++;
		if (first == side && json_array_append_new(fields, json_of_text(side->name)))
			return NULL;
	}
	return TAKE(fields);
}

static json_t *json_of_side(const struct side *side)
{
	const struct touch *touch = side->touch;
	const struct {
		const char *key;
		enum column_kind kind;
		struct db_value value;
	} members[] = {
		{ "offset", COLUMN_NUMBER, DB_INT(touch->at % CACHE_LINE_BYTES) },
		{ "width", COLUMN_NUMBER, DB_INT_IF(touch->has_width, touch->width) },
		{ "writes", COLUMN_FLAG, DB_INT(touch->writes) },
		{ "samples", COLUMN_COUNT, DB_INT(side->samples) },
		{ "hitm", COLUMN_COUNT, DB_INT_IF(touch->has_hitm, side->hitm) },
		{ "object", COLUMN_NAME, DB_TEXT(side->object) },
		{ "variable", COLUMN_NAME, DB_TEXT(side->variable) },
		{ "type", COLUMN_NAME, DB_TEXT(side->type) },
		{ "field", COLUMN_NAME, DB_TEXT(side->field) },
		{ "label", COLUMN_NAME, DB_TEXT(side->label) },
		{ "ip", COLUMN_HEX, DB_ID(side->ip) },
		{ "function", COLUMN_NAME, DB_TEXT(side->function) },
		{ "file", COLUMN_PATH, DB_TEXT(side->file) },
		{ "line", COLUMN_NUMBER, DB_ID(side->source_line) },
		{ "own_function", COLUMN_NAME, DB_TEXT(side->is_own_code ? side->function : NULL) },
		{ "own_file", COLUMN_PATH, DB_TEXT(side->is_own_code ? side->file : NULL) },
		{ "own_line", COLUMN_NUMBER, DB_ID(side->is_own_code ? side->source_line : 0) },
	};
	AUTO(json_decref) json_t *object = json_object();
	for (size_t i = 0; i < COUNT_OF(members); i++)
		if (json_object_set_new(object, members[i].key,
					json_of_value(members[i].kind, members[i].value)))
			return NULL;
	if (json_object_set_new(object, "tids", json_array()))
		return NULL;
	VEC_FOREACH(tid, &side->tids)
		if (json_array_append_new(json_object_get(object, "tids"), json_integer(*tid)))
			return NULL;
	return TAKE(object);
}

static json_t *list_sides(const struct sides *sides)
{
	AUTO(json_decref) json_t *list = json_array();
	VEC_FOREACH(side, &sides->list)
		if (json_array_append_new(list, json_of_side(side)))
			return NULL;
	return TAKE(list);
}

static char *tell_side(const struct side *side, int label_width)
{
	AUTO_FREE char *threads = sharing_advice_name_threads(side),
		       *code = sharing_advice_name_code(side);
	if (!threads || !code)
		return NULL;
	return text_format("byte %-2d  %-*s  %s by %s in %s, %s sample%s",
			   (int)(side->touch->at % CACHE_LINE_BYTES), label_width, side->label,
			   side->touch->writes ? "written" : "read", threads, code,
			   format_count(side->samples).text, plural(side->samples));
}

static bool is_on_screen(const struct sides *sides, const struct side *side)
{
	size_t ahead = 0;
	VEC_FOREACH(other, &sides->list)
		ahead += other->samples > side->samples ||
			 (other->samples == side->samples && other < side);
	return ahead < SIDES_ON_SCREEN;
}

/* A line for each side that is on the screen, or for each that is not. */
static char *tell_sides(const struct sides *sides, bool on_screen)
{
	char *story = strdup("");
	size_t label_width = 0;
	VEC_FOREACH(side, &sides->list)
		label_width = MAX(label_width, MIN(strlen(side->label), WIDEST_ALIGNED_LABEL));
	VEC_FOREACH(side, &sides->list)
		if (is_on_screen(sides, side) == on_screen)
			add_to_story(&story, tell_side(side, (int)label_width));
	return story;
}

static char *tell_story(const struct shared_line *line, const struct sides *sides,
			const char *remedy)
{
	char *story = tell_sides(sides, true);
	if (sides->list.count > SIDES_ON_SCREEN)
		add_to_story(&story,
			     text_format("and %zu more", sides->list.count - SIDES_ON_SCREEN));
	if (line->lines > 1)
		add_to_story(
			&story,
			text_format("One of %s such lines; the share is the least that they cost.",
				    format_count(line->lines).text));
	if (*sharing_advice_caveat(line))
		add_to_story(&story, strdup(sharing_advice_caveat(line)));
	add_to_story(&story, strdup(remedy));
	return story;
}

static struct error *name_objects(const struct sides *sides, enum object_naming naming,
				  struct table *table, const char *key)
{
	AUTO_FREE char *names = sharing_advice_name_objects(sides, naming);
	TRY_ALLOC(names);
	return table_set(table, table->row_count - 1, key, DB_TEXT(*names ? names : NULL));
}

static struct error *add_line(struct report *report, const struct shared_line *line,
			      struct table *table)
{
	AUTO_SIDES struct sides sides = { 0 };
	TRY(sides_find(report->db, line, &sides));
	AUTO_FREE char *evidence = sharing_advice_evidence(line, &sides);
	AUTO_REMEDY struct remedy remedy = { 0 };
	TRY(remedy_find(report->db, line, &sides, &remedy));
	AUTO_FREE char *story = tell_story(line, &sides, remedy.advice);
	AUTO_FREE char *others = report->wishes.for_page ? tell_sides(&sides, false) : strdup("");
	TRY_ALLOC(evidence && story && others);

	double variance = line->cost * line->cost / (double)line->samples;
	TRY(table_add(table, { "share", DB_REAL(sharing_share(report, line)) },
		      { "share_error", DB_REAL(report_share_error(report, line->cost, variance)) },
		      { "store_share", report->metric.omits_stores
					       ? DB_REAL(sharing_store_share(report, line))
					       : DB_NULL },
		      { "cacheline", DB_INT(align_down(line->touches->address, CACHE_LINE_BYTES)) },
		      { "verdict", DB_TEXT(verdict_name(line->verdict)) },
		      { "lines", DB_INT(line->lines) }, { "samples", DB_INT(line->samples) },
		      { "hitm", DB_INT_IF(line->has_hitm, line->hitm) },
		      { "handovers", DB_INT(line->handovers) },
		      { "threads", DB_INT(sides.threads) },
		      { "processes", DB_INT(sides.processes) },
		      { "object_id", DB_ID(sides.busiest->object_id) },
		      { "type", DB_TEXT(sides.busiest->type) }, { "evidence", DB_TEXT(evidence) },
		      { "advice", DB_TEXT(remedy.advice) },
		      { "declaration", DB_TEXT(remedy.declaration) }, { "story", DB_TEXT(story) },
		      { "other_sides", DB_TEXT(*others ? others : NULL) }));
	TRY(name_objects(&sides, BY_NAME, table, "object"));
	TRY(name_objects(&sides, BY_VARIABLE, table, "variable"));
	TRY(name_objects(&sides, BY_LABEL, table, "object_label"));
	TRY(table_set_json(table, table->row_count - 1, "fields", list_fields(&sides)));
	return table_set_json(table, table->row_count - 1, "sides", list_sides(&sides));
}

static struct error *add_notes(const struct report *report, const struct sharing *sharing,
			       struct notes *notes)
{
	TRY(sharing_advice_doubts(sharing, notes));
	if (!sharing->lines.count && !notes->lines.count)
		TRY(notes_add(notes, "No sharing found: %s.",
			      sharing->certainty ? sharing->certainty
						 : "no cache line was written by one thread while "
						   "another was using it"));
	if (sharing->lines.count > MOST_SHARED_LINES)
		TRY(notes_add(notes, "%zu cheaper lines are left out.",
			      sharing->lines.count - MOST_SHARED_LINES));
	if (sharing->touches.part_read < 1)
		TRY(notes_add(
			notes,
			"This rests on %s of the samples, spread evenly over time; --time looks "
			"at a part in full.",
			format_percent(sharing->touches.part_read).text));
	if (report->metric.traits.watches_range)
		return notes_add(notes, "Only accesses to the watched bytes were seen.");
	if (sharing->certainty || !report->metric.traits.measures_time)
		return NULL;
	if (!sharing->lines.count)
		return notes_add(
			notes, "The timer seldom lands on a plain store amid other work; a higher "
			       "rate (-F), or --source watch on a suspect variable, looks closer.");
	return notes_add(notes, "The timer charges much of a contended store's wait to later "
				"instructions, so a line can cost more than its share.");
}

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	AUTO_SHARING struct sharing sharing = { 0 };
	TRY(view_add_ranking(document, MAIN_TABLE, columns, LINES_ON_SCREEN, &table));
	TRY(sharing_find(report, MOST_ROWS, &sharing));
	for (size_t i = 0; i < MIN(sharing.lines.count, MOST_SHARED_LINES); i++)
		TRY(add_line(report, &sharing.lines.items[i], table));
	return add_notes(report, &sharing, &table->notes);
}

const struct view view_sharing = {
	.name = "sharing",
	.summary = "cache lines that threads fight over, and how to stop it",
	.build = build,
};
