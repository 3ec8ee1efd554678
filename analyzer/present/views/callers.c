#include <inttypes.h>

#include "analyzer/present/call_tree.h"
#include "analyzer/present/view.h"
#include "analyzer/present/views/callers.sql.h"
#include "analyzer/query/spread.h"
#include "analyzer/query/units.h"
#include "base/number.h"
#include "base/text.h"

enum {
	NODES_ON_SCREEN = 40,
	NODES_ON_PAGE = 500,
	LONGEST_RUN = 6,     /* of sole callers on the screen, before it skips to the last */
	DEEPEST_INDENT = 12, /* in steps of two columns */
};

/* Of the heaviest root, or on the page of its own, for a branch to be shown. */
static const double LEAST_SHOWN_PART = 0.02;

static const struct column columns[] = {
	{ "id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "parent_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "depth", COLUMN_NUMBER, .flags = DATA_ONLY },
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .spare = 4 },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "object", COLUMN_NAME, .flags = DATA_ONLY },
	{ "variable", COLUMN_NAME, .flags = DATA_ONLY },
	{ "object_label", COLUMN_NAME, .flags = DATA_ONLY },
	{ "function", COLUMN_NAME, .flags = DATA_ONLY },
	{ "file", COLUMN_PATH, .flags = DATA_ONLY },
	{ "line", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "module", COLUMN_PATH, .flags = DATA_ONLY },
	{ "inlined", COLUMN_FLAG, .flags = DATA_ONLY },
	{ "recursive", COLUMN_FLAG, .flags = DATA_ONLY },
	{ "branch", COLUMN_NAME, "object, and who reaches it", SHOW_ONLY | ROOMY },
	{ "place", COLUMN_NAME, "mostly at", SHOW_ONLY },
	{ "remark", COLUMN_TEXT, "", SHOW_ONLY | DIM, 3 },
	{ 0 },
};

/*
 * What calls main is the same in every program. Samples in no object would crowd the objects out,
 * unless they are what was asked for: a function such as a lock's, or all that there is.
 */
static bool hides_children(const struct call_tree *tree, const struct call_node *node)
{
	if (!node->place)
		return !node->key.object_id && !tree->report->filter.function &&
		       tree->report->totals.resolved;
	return text_equal(node->place->name, "main") ||
	       text_equal(node->place->name, "start_thread");
}

static bool matters(const struct call_tree *tree, const struct call_node *node)
{
	const struct call_node *parent = node->key.parent;
	if (parent && (!parent->is_wanted || hides_children(tree, parent)))
		return false;
	const struct call_node *root = tree->report->wishes.for_page ? node : tree->first_root;
	while (root->key.parent)
		root = root->key.parent;
	return node->weight >= LEAST_SHOWN_PART * root->weight;
}

/* Sets is_wanted on the heaviest nodes, and is_skipped on those in the middle of a long run. */
static void choose_nodes(const struct view_wishes *wishes, struct call_tree *tree)
{
	bool is_brief = wishes->for_screen && !wishes->top;
	VEC_FOREACH(at, &tree->by_weight) {
		struct call_node *node = *at, *parent = node->key.parent;
		node->is_wanted = !is_brief || matters(tree, node);
		if (parent)
			parent->wanted_children += node->is_wanted;
	}
	size_t room = wishes->for_page ? NODES_ON_PAGE : NODES_ON_SCREEN;
	size_t left = is_brief ? room : wishes->top ?: SIZE_MAX;
	VEC_FOREACH(at, &tree->by_weight) {
		struct call_node *node = *at, *parent = node->key.parent;
		bool continues = parent && parent->place && parent->wanted_children == 1;
		/* However deep the kernel's frames are, it is the program's own that matter. */
		bool leaves_kernel =
			continues && parent->place->in_kernel && !node->place->in_kernel;
		node->run = leaves_kernel ? 1 : continues ? parent->run + 1 : 0;
		node->indent = parent ? parent->indent + !continues : 0;
		node->is_skipped =
			is_brief && node->run >= LONGEST_RUN && node->wanted_children == 1;
		node->is_wanted &= left > 0;
		left -= node->is_wanted && !node->is_skipped;
	}
}

/* A dash starts a branch, and a sole caller stands straight beneath its callee. */
static struct error *draw_call(struct table *table, size_t row, const struct call_node *node)
{
	const struct call_place *place = node->place;
	int indent = 2 * ((int)MIN(node->indent, DEEPEST_INDENT) - 1);
	TRY(table_set_text(table, row, "branch", "%*s%s%s%s", indent, "", node->run ? "  " : "- ",
			   node->key.parent->is_skipped ? "… " : "", place->name));
	if (place->file && place->line)
		TRY(table_set_text(table, row, "place", "%s:%" PRId64, text_basename(place->file),
				   place->line));
	else if (place->module)
		TRY(table_set(table, row, "place", DB_TEXT(text_basename(place->module))));
	return table_set(table, row, "remark",
			 DB_TEXT(node->recurses	     ? "recursive"
				 : place->is_inlined ? "inlined"
						     : NULL));
}

static struct error *add_row(const struct report *report, struct call_node *node,
			     const struct db_rows *object, struct table *table)
{
	static const struct call_place nowhere = { .name = "[" };
	const struct call_place *place = node->place ?: &nowhere;
	const char *label = object ? db_text(object, "label") : NULL;
	node->row_id = (int64_t)table->row_count + 1;
	TRY(table_add(
		table, { "id", DB_INT(node->row_id) },
		{ "parent_id", DB_ID(node->key.parent ? node->key.parent->row_id : 0) },
		{ "depth", DB_INT(node->depth) },
		{ "share", DB_REAL(report_share(report, node->cost)) },
		{ "share_error", DB_REAL(report_share_error(report, node->cost, node->variance)) },
		{ "store_share", report_store_share(report, node->store_cost) },
		{ "samples", DB_INT(node->samples) }, { "object_id", DB_ID(node->key.object_id) },
		{ "object", DB_TEXT(object ? db_text(object, "name") : NULL) },
		{ "variable", DB_TEXT(object ? db_text(object, "variable") : NULL) },
		{ "object_label", DB_TEXT(label) },
		{ "function", DB_TEXT(place->name[0] == '[' ? NULL : place->name) },
		{ "file", DB_TEXT(place->file) }, { "line", DB_ID(place->line) },
		{ "module", DB_TEXT(place->module) },
		{ "inlined", DB_INT_IF(node->place, place->is_inlined) },
		{ "recursive", DB_INT_IF(node->place, node->recurses) }));
	size_t row = table->row_count - 1;
	return node->place ? draw_call(table, row, node)
			   : table_set(table, row, "branch", DB_TEXT(label ?: "(no known object)"));
}

static struct error *add_object(const struct report *report, struct call_node *root,
				struct table *table)
{
	AUTO_ROWS struct db_rows object = { 0 };
	TRY(db_query(report->db, &object, sql_object, DB_INT(root->key.object_id)));
	bool is_known = db_next(&object);
	TRY(db_rows_error(&object));
	for (struct call_node *node = root; node != root->next; node = call_tree_next(node))
		if (node->is_wanted && !node->is_skipped)
			TRY(add_row(report, node, is_known ? &object : NULL, table));
	return NULL;
}

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	TRY(document_add_table(document, MAIN_TABLE, columns, &table));
	CLEANUP(call_tree_clear) struct call_tree tree = { 0 };
	TRY(call_tree_build(report, &tree));
	choose_nodes(&report->wishes, &tree);
	for (struct call_node *root = tree.first_root; root; root = root->next)
		TRY(add_object(report, root, table));
	table->rows_cut = tree.by_weight.count - table->row_count;
	if (!table->row_count)
		return NULL;
	bool has_callers;
	TRY(stacks_have_callers(report, &has_callers));
	if (!has_callers)
		TRY(notes_add(
			&document->warnings,
			"This capture has no call graph, so it shows only inlined callers. For"
			" the others, record with --call-graph dwarf."));
	else if (stacks_are_estimated(report))
		TRY(notes_add(&table->notes, "Callers are estimated from %s evenly spread samples.",
			      format_count(SPREAD_ROWS).text));
	if (report->filter.object || report->filter.function)
		return NULL;
	return notes_add(&document->notes,
			 "--object NAME follows one object or lock, and --function"
			 " NAME one function, such as pthread_mutex_lock.");
}

const struct view view_callers = {
	.name = "callers",
	.summary = "who reaches each object or lock, as a tree",
	.build = build,
};
