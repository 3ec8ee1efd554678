#include "analyzer/names/variables/receivers.h"

#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/dwarf/lists.h"
#include "analyzer/names/dwarf/location.h"
#include "analyzer/names/types/inside.h"
#include "analyzer/names/wrapper.h"
#include "base/number.h"

enum {
	MOST_ALIASES = 4
};

struct receiver_search {
	const struct trace *trace;
	const struct trace_scene *scene;
	const struct type *wanted;
	struct receivers found;
	int64_t local_rank;
	/* The pointer's root; then its variables, which stand for it where paths meet. */
	struct root roots[1 + MOST_ALIASES];
	size_t root_count;
};

bool receivers_is_link(const struct lvalue *at)
{
	return !type_is_foreign(at->type) &&
	       type_alike(inside_pointee(at->type, at->offset), at->type);
}

struct root receivers_argument_in(const struct trace_scene *scene, const struct lvalue *at)
{
	if (at->root.kind != ROOT_VARIABLE || !die_is(at->root.variable, DW_TAG_formal_parameter))
		return (struct root){ 0 };
	for (int reg = 0; reg < X86_REGISTERS; reg++) {
		struct root argument = { .kind = ROOT_ARGUMENT, .reg = (int8_t)reg };
		size_t count;
		const struct pointer_move *moves = trail_moves(scene->trail, argument, &count);
		for (size_t i = 0; i < count; i++)
			if (moves[i].kind != MOVE_OVERLAID && moves[i].is_start &&
			    moves[i].to.root.variable == at->root.variable &&
			    moves[i].to.offset == at->offset)
				return argument;
	}
	return (struct root){ 0 };
}

bool receivers_is_static(const struct die *variable)
{
	struct location location = location_of(variable, DW_AT_location);
	return !die_is(die_scope(variable), DW_TAG_subprogram) ||
	       (location.kind && location.base == BASE_NONE);
}

static bool fits(const struct receiver_search *search, const struct pointer_move *move)
{
	struct member_path path = search->trace->path;
	return move->kind == MOVE_OVERLAID ||
	       member_path_prepend(search->trace->arena, &path, &move->to, search->wanted);
}

static void add_alias(struct receiver_search *search, const struct lvalue *local)
{
	struct root alias = { local->root.variable, (uint32_t)local->offset, ROOT_POINTER };
	for (size_t i = 0; i < search->root_count; i++)
		if (root_equal(search->roots[i], alias))
			return;
	if (search->root_count < COUNT_OF(search->roots))
		search->roots[search->root_count++] = alias;
}

/* An iterator only visits a block, though optimised code may show no other variable that has it. */
static bool is_iterator(const struct type *type)
{
	return type_is_record(type) && type->is_library &&
	       library_is_iterator(die_qualified_name(type->die));
}

/*
 * An outer function knows better than one inlined into it what the block is for. Within one, the
 * variable that the line declares comes first, and then the first to get the block's very start.
 */
static void consider_local(struct receiver_search *search, const struct pointer_move *move)
{
	const struct named_instruction *instruction = search->scene->instruction;
	const struct die *variable = move->to.root.variable;
	const struct source_frame *frame = instruction_frame_of(instruction, variable);
	if (!frame || !fits(search, move))
		return;
	if (move->from.kind == ROOT_CALL)
		add_alias(search, &move->to);
	if (frame < instruction->frames + search->scene->wrappers ||
	    (search->roots[0].kind == ROOT_CALL && is_iterator(move->to.type)))
		return;
	bool is_declared_here = lines_declared(variable).line == frame->line;
	int64_t rank = 4 * (frame - instruction->frames) + 2 * is_declared_here + move->is_start;
	if (!search->found.local || rank > search->local_rank) {
		search->found.local = move;
		search->local_rank = rank;
	}
}

/* An inlined allocator may note its blocks somewhere, which does not make them its own. */
static bool is_bookkeeping(const struct trace_scene *scene, const struct pointer_move *move)
{
	for (size_t i = 0; i < scene->wrappers && i + 1 < scene->instruction->frame_count; i++) {
		const struct source_frame *frame = &scene->instruction->frames[i];
		if (wrapper_returns_untyped(frame->die) && die_covers(frame->die, move->address))
			return true;
	}
	return false;
}

/* Of one struct's pointers, such as `base` and `next`, the first is usually the lasting one. */
static bool is_better_store(const struct pointer_move *move, const struct pointer_move *best)
{
	if (!best || move->is_start != best->is_start)
		return !best || move->is_start;
	return root_equal(move->to.root, best->to.root) && move->to.offset < best->to.offset;
}

static void consider(struct receiver_search *search, const struct pointer_move *move)
{
	const struct root *to = &move->to.root;
	if (move->kind == MOVE_RETURNED)
		search->found.returned = search->found.returned ?: move;
	else if (to->kind == ROOT_VARIABLE && !receivers_is_static(to->variable))
		consider_local(search, move);
	else if (!root_equal(*to, search->roots[0]) && !receivers_is_link(&move->to) &&
		 is_better_store(move, search->found.store) && fits(search, move) &&
		 !is_bookkeeping(search->scene, move))
		search->found.store = move;
}

struct receivers receivers_of(const struct trace *trace, const struct trace_scene *scene,
			      struct root root, const struct type *wanted)
{
	struct receiver_search search = { trace, scene, wanted, .roots = { root },
					  .root_count = 1 };
	for (size_t i = 0; i < search.root_count; i++) {
		size_t count;
		const struct pointer_move *moves =
			trail_moves(scene->trail, search.roots[i], &count);
		for (size_t j = 0; j < count; j++)
			consider(&search, &moves[j]);
	}
	return search.found;
}
