#include "analyzer/names/flow/tracker.h"

#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/flow/locals.h"
#include "base/number.h"
#include "base/sorted.h"

/* An inlined function's parameter shares the slot of what it was passed, which comes first. */
static const struct binding *outermost_in_slot(const struct moment *moment,
					       const struct binding *inner)
{
	VEC_FOREACH(each, &moment->block->bindings) {
		const struct location *location = &(*each)->location;
		if ((*each)->is_own && moment_is_in(moment, *each) &&
		    location->kind == LOCATION_MEMORY && location->base == inner->location.base &&
		    location->offset == inner->location.offset && !location->piece_size &&
		    (*each)->type->kind == TYPE_POINTER)
			return *each;
	}
	return inner;
}

static struct lvalue lvalue_in(const struct moment *moment, struct value address,
			       struct referent frame)
{
	if (frame.local) {
		const struct binding *local = frame.local->type->kind == TYPE_POINTER
						      ? outermost_in_slot(moment, frame.local)
						      : frame.local;
		address = value_add(value_pointer(local->type, frame.local_offset),
				    (struct value){ .stride = address.stride });
		if (local->is_own)
			address.root = (struct root){ local->variable, .kind = ROOT_VARIABLE };
	}
	int64_t place = value_place(address);
	if (place >= 0 && address.type)
		return (struct lvalue){ address.root, address.type, place,
					place != address.offset ||
						(address.stride &&
						 address.stride % (uint64_t)address.type->size ==
							 0) };
	address.root.shifted |= address.base == VALUE_POINTER;
	return (struct lvalue){ address.root, NULL, address.offset };
}

struct lvalue tracker_lvalue(const struct moment *moment, struct value address)
{
	struct referent frame = { 0 };
	locals_find(moment, address, &frame);
	return lvalue_in(moment, address, frame);
}

/* For a place that is about to be given its value. */
static struct lvalue destination_at(const struct moment *moment, struct value address)
{
	struct referent frame = { 0 };
	if (value_is_frame(address))
		locals_find_soon(moment, address, &frame);
	return lvalue_in(moment, address, frame);
}

void tracker_start(struct tracker *tracker, const struct moment *moment, struct block_trail *trail)
{
	const struct binding *selves = moment->routine->selves.items;
	*tracker = (struct tracker){ trail, SORTED_COUNT(i, moment->routine->selves.count,
							 selves[i].lo < moment->code->address) };
	trail->moves.count = trail->passed.count = 0;
}

static void add_move(struct tracker *tracker, const struct moment *moment, struct value pointer,
		     struct pointer_move move)
{
	move.address = moment->code->address;
	move.from = pointer.root;
	move.is_start = pointer.source || (!pointer.offset && !pointer.root.shifted);
	arena_check(moment->routine->arena, vec_push(&tracker->trail->moves, move));
}

static struct value value_at(const struct moment *moment, const struct location *location)
{
	struct value base = location->base == BASE_CFA ? (struct value){ VALUE_FRAME }
						       : moment->state->registers[location->base];
	return value_add(base, value_constant(location->offset));
}

/* A variable may come into scope long after the pointer was put into its slot. */
static void bind_slot(struct tracker *tracker, const struct moment *moment,
		      const struct binding *binding)
{
	const struct location *location = &binding->location;
	if (binding->lo != moment->code->address || location->kind != LOCATION_MEMORY ||
	    (location->piece_size ?: (uint64_t)binding->type->size) != WORD_BYTES ||
	    binding->lasts_for_scope)
		return;
	struct value pointer = state_load(moment->state, value_at(moment, location));
	struct lvalue to = lvalue_in_variable(binding->variable, (int64_t)location->piece_offset);
	if (value_may_hold(pointer))
		add_move(tracker, moment, pointer, (struct pointer_move){ MOVE_BOUND, .to = to });
}

void tracker_bind(struct tracker *tracker, const struct moment *moment,
		  const struct binding *binding)
{
	const struct location *location = &binding->location;
	if (!binding->is_own)
		return;
	if (location->base < 0 || value_is_frame(moment->state->registers[location->base])) {
		bind_slot(tracker, moment, binding);
		return;
	}
	struct value *value = &moment->state->registers[location->base];
	bool overlays = location->kind == LOCATION_MEMORY;
	if (location->base == X86_RSP || location->offset || (overlays && location->piece_size))
		return;
	/* A pointer or a number that lives in a closure is one member of it, not the whole. */
	if (overlays && (binding->type->kind == TYPE_POINTER || binding->type->kind == TYPE_SCALAR))
		return;
	struct lvalue to = lvalue_in_variable(binding->variable, (int64_t)location->piece_offset);
	/* Where its root has become doubtful, the variable takes over. */
	bool takes_over =
		!value->root.kind || (value->root.kind == ROOT_CALL && value->root.shifted);
	if ((takes_over || binding->lo == moment->code->address) && value_may_hold(*value))
		add_move(tracker, moment, *value,
			 (struct pointer_move){ overlays ? MOVE_OVERLAID : MOVE_BOUND, .to = to });
	if (takes_over)
		value->root =
			overlays ? to.root
				 : (struct root){ binding->variable,
						  (uint32_t)location->piece_offset, ROOT_POINTER };
}

static void add_passed(struct tracker *tracker, const struct moment *moment,
		       struct passed_pointer passed)
{
	passed.address = moment->code->address;
	if (passed.pointee.root.kind || passed.is_in_frame)
		arena_check(moment->routine->arena, vec_push(&tracker->trail->passed, passed));
}

static struct value value_of_self(const struct moment *moment, const struct location *location)
{
	if (location->base == BASE_NONE)
		return location->kind == LOCATION_VALUE
			       ? operand_global(moment->routine, ELF_VARIABLE,
						(uint64_t)location->offset)
			       : VALUE_UNKNOWN;
	struct value value = value_at(moment, location);
	if (location->kind == LOCATION_VALUE)
		return value;
	return value_is_frame(value) ? state_load(moment->state, value) : VALUE_UNKNOWN;
}

/* The variable that was broken up into registers, and that `this` would point to. */
static struct lvalue implicit_target(const struct binding *self)
{
	const struct die *target = die_at(self->variable->unit, self->location.target);
	bool is_own = die_is_from_source(target) &&
		      !library_has_file(lines_declared(target).file) && self->location.offset >= 0;
	return is_own ? lvalue_in_variable(target, self->location.offset) : (struct lvalue){ 0 };
}

static void add_selves(struct tracker *tracker, const struct moment *moment)
{
	for (; tracker->next_self < moment->routine->selves.count; tracker->next_self++) {
		const struct binding *self = &moment->routine->selves.items[tracker->next_self];
		if (self->lo > moment->code->address)
			return;
		struct passed_pointer passed = { .method = self->variable->parent };
		passed.pointee =
			self->location.kind == LOCATION_IMPLICIT
				? implicit_target(self)
				: destination_at(moment, value_of_self(moment, &self->location));
		add_passed(tracker, moment, passed);
	}
}

static void add_store(struct tracker *tracker, const struct moment *moment, struct value pointer,
		      struct value address)
{
	if (!value_may_hold(pointer) || pointer.root.kind == ROOT_LOAD)
		return;
	struct lvalue to = destination_at(moment, address);
	/* A pointer at a varying place in a new block is an element, even without a known type. */
	to.indexed |= !to.type && to.root.kind == ROOT_CALL && to.root.shifted;
	if (to.root.kind)
		add_move(tracker, moment, pointer, (struct pointer_move){ MOVE_STORED, .to = to });
}

static void add_call(struct tracker *tracker, const struct moment *moment)
{
	for (int reg = 0; reg < X86_REGISTERS; reg++) {
		struct value pointer = moment->state->registers[reg];
		if (ABI_ARGUMENTS & x86_bit(reg))
			add_passed(tracker, moment,
				   (struct passed_pointer){
					   .reg = (int8_t)reg,
					   .is_in_frame = value_is_frame(pointer),
					   .pointee = destination_at(moment, pointer) });
	}
}

static void add_return(struct tracker *tracker, const struct moment *moment)
{
	const struct type *result = type_of_value(moment->routine->function);
	int64_t words = result && result->kind != TYPE_SCALAR ? result->size / WORD_BYTES : 0;
	for (int64_t i = 0; i < words && words <= 2; i++) {
		struct value pointer = moment->state->registers[i ? ABI_SECOND_RESULT : ABI_RESULT];
		struct pointer_move move = { MOVE_RETURNED, i ? ROOT_SECOND_RESULT : ABI_RESULT };
		if (value_may_hold(pointer))
			add_move(tracker, moment, pointer, move);
	}
}

void tracker_step(struct tracker *tracker, const struct moment *moment, struct value address)
{
	const struct x86_instruction *code = moment->code;
	add_selves(tracker, moment);
	if (routine_is_left_by(moment->routine, code)) {
		add_call(tracker, moment);
	} else if (code->flow == X86_FLOW_RETURN) {
		add_return(tracker, moment);
	} else if (vector_words_stored(code)) {
		for (int i = 0; i < vector_words_stored(code); i++)
			add_store(tracker, moment, vector_word(&tracker->vectors, code, i),
				  value_add(address, value_constant((int64_t)i * WORD_BYTES)));
	} else if (code->memory.writes && code->memory.width == WORD_BYTES &&
		   code->source.reg >= 0 &&
		   (code->operation == X86_MOVE || code->operation == X86_EXCHANGE)) {
		add_store(tracker, moment, moment->state->registers[code->source.reg], address);
	}
}

struct trail tracker_finish(const struct routine *routine, struct block_trail *trails)
{
	struct arena *arena = routine->arena;
	struct block_trail all = { 0 };
	for (struct block_trail *each = trails; each < trails + routine->flow.blocks.count;
	     each++) {
		VEC_FOREACH(move, &each->moves)
			arena_check(arena, vec_push(&all.moves, *move));
		VEC_FOREACH(passed, &each->passed)
			arena_check(arena, vec_push(&all.passed, *passed));
		vec_free(&each->moves);
		vec_free(&each->passed);
	}
	vec_sort(&all.moves, trail_compare_moves);
	struct trail trail = {
		.moves = arena_copy(arena, all.moves.items, all.moves.count, sizeof(*trail.moves)),
		.passed = arena_copy(arena, all.passed.items, all.passed.count,
				     sizeof(*trail.passed)),
	};
	trail.move_count = trail.moves ? all.moves.count : 0;
	trail.passed_count = trail.passed ? all.passed.count : 0;
	vec_free(&all.moves);
	vec_free(&all.passed);
	return trail;
}
