#include "analyzer/present/call_tree.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

/* So that samples without a cost still have an order. */
static const double WEIGHT_OF_SAMPLE = 1e-12;

struct called_function {
	const char *key;
	size_t position; /* in the path, if it is there */
};

/* Spares all but the first stack through an instruction the work on its names. */
struct known_code_line {
	const struct code_line *line;
	const struct call_place *place;
};

/* The part of a node that passes through one of its function's lines. */
struct tree_edge {
	struct tree_edge_key {
		const struct call_node *parent;
		const struct call_place *place;
	} key;
	struct call_node *node;
	double weight;
};

static struct error *intern_place(struct call_tree *tree, const struct code *code,
				  const struct code_line *line, const struct call_place **out)
{
	bool is_inlined = line < &code->lines.items[code->lines.count - 1], added;
	AUTO_FREE char *function = text_format("%s\n%s", line->function, code->module ?: "");
	AUTO_FREE char *key = text_format("%s\n%s\n%" PRId64 " %d", function ?: "",
					  line->file ?: "", line->line, is_inlined);
	TRY_ALLOC(function && key);
	struct call_place *place = map_insert(&tree->places, key, &added);
	TRY_ALLOC(*out = place);
	if (!added)
		return NULL;
	*place = (struct call_place){
		.key = place->key,
		.function = map_insert(&tree->functions, function, NULL),
		.name = arena_text(&tree->texts, line->function),
		.module = arena_text(&tree->texts, code->module),
		.file = arena_text(&tree->texts, line->file),
		.line = line->line,
		.is_inlined = is_inlined,
		.in_kernel = (int64_t)code->ip < 0,
	};
	TRY_ALLOC(place->function && place->name && !tree->texts.failed);
	return NULL;
}

static struct error *extend_path(struct call_tree *tree, const struct call_place *place)
{
	size_t earlier = place->function->position;
	bool is_unnamed = place->name[0] == '[';
	if (earlier < tree->path.count &&
	    tree->path.items[earlier].place->function == place->function &&
	    (!is_unnamed || earlier + 1 == tree->path.count)) {
		/* Nameless code may be any function of its module, so only neighbours merge. */
		tree->path.count = earlier + 1;
		tree->path.items[earlier].recurses = !is_unnamed;
		return NULL;
	}
	place->function->position = tree->path.count;
	TRY_ALLOC(vec_push(&tree->path, (struct call_step){ place }));
	return NULL;
}

static struct error *trace_path(struct call_tree *tree, const struct exported_stack *stack)
{
	tree->path.count = 0;
	VEC_FOREACH(code, &stack->codes) {
		VEC_FOREACH(line, &(*code)->lines) {
			struct known_code_line *known = map_insert(&tree->code_lines, &line, NULL);
			TRY_ALLOC(known);
			if (!known->place)
				TRY(intern_place(tree, *code, line, &known->place));
			TRY(extend_path(tree, known->place));
		}
	}
	return NULL;
}

static struct error *find_node(struct call_tree *tree, struct call_node_key key,
			       struct call_node **node)
{
	bool added;
	TRY_ALLOC(*node = map_insert(&tree->nodes, &key, &added));
	if (!added)
		return NULL;
	(*node)->depth = key.parent ? key.parent->depth + 1 : 0;
	(*node)->serial = tree->by_weight.count;
	TRY_ALLOC(vec_push(&tree->by_weight, *node));
	return NULL;
}

static void count_in(struct call_node *node, const struct exported_stack *stack, double weight)
{
	node->samples += stack->samples;
	node->cost += stack->cost;
	node->variance += stack->variance;
	node->store_cost += stack->store_cost;
	node->weight += weight;
}

static struct error *add_stack(void *context, const struct exported_stack *stack)
{
	struct call_tree *tree = context;
	double weight = report_share(tree->report, stack->cost) +
			value_as_real(report_store_share(tree->report, stack->store_cost)) +
			WEIGHT_OF_SAMPLE * (double)stack->samples;
	struct call_node *node;
	TRY(trace_path(tree, stack));
	TRY(find_node(tree, (struct call_node_key){ .object_id = stack->object_id }, &node));
	count_in(node, stack, weight);
	VEC_FOREACH(step, &tree->path) {
		struct tree_edge *edge = map_insert(
			&tree->edges, &(struct tree_edge_key){ node, step->place }, NULL);
		TRY_ALLOC(edge);
		struct call_node_key key = { node, step->place->function, stack->object_id };
		if (!edge->node)
			TRY(find_node(tree, key, &edge->node));
		node = edge->node;
		count_in(node, stack, weight);
		node->recurses |= step->recurses;
		edge->weight += weight;
		if (!node->place || edge->weight > node->place_weight) {
			node->place = step->place;
			node->place_weight = edge->weight;
		}
	}
	return NULL;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct call_node *a = *(struct call_node *const *)left;
	const struct call_node *b = *(struct call_node *const *)right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->serial, b->serial);
}

struct error *call_tree_build(struct report *report, struct call_tree *tree)
{
	*tree = (struct call_tree){
		.report = report,
		.nodes = MAP_OF(struct call_node, key),
		.edges = MAP_OF(struct tree_edge, key),
		.functions = MAP_OF_STRINGS(struct called_function),
		.places = MAP_OF_STRINGS(struct call_place),
		.code_lines = { sizeof(void *), sizeof(struct known_code_line) },
	};
	TRY(stacks_walk(report, false, add_stack, tree));
	vec_sort(&tree->by_weight, heaviest_first);
	for (size_t i = tree->by_weight.count; i--;) {
		struct call_node *node = tree->by_weight.items[i], *parent = node->key.parent;
		struct call_node **first = parent ? &parent->first_child : &tree->first_root;
		node->next = *first;
		*first = node;
	}
	return NULL;
}

struct call_node *call_tree_next(const struct call_node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next)
		node = node->key.parent;
	return node ? node->next : NULL;
}

void call_tree_clear(struct call_tree *tree)
{
	struct map *maps[] = { &tree->nodes, &tree->edges, &tree->functions, &tree->places,
			       &tree->code_lines };
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_clear(maps[i]);
	vec_free(&tree->by_weight);
	vec_free(&tree->path);
	arena_clear(&tree->texts);
}
