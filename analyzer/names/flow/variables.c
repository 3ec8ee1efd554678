/* Collects what DWARF says of a function's variables and calls, inlined functions included. */
#include "analyzer/names/flow/routine.h"
#include "analyzer/names/types/inside.h"
#include "base/number.h"

enum {
	DEEPEST_SCOPE = 128,
	FARTHEST_BYTES = 1 << 30,
};

/* Turns DWARF's register numbers into ours. False for any but a general register. */
static bool translate(struct location *location)
{
	if (location->base >= 0) {
		location->base = x86_register_from_dwarf(location->base);
		if (location->base == X86_NO_REGISTER)
			return false;
	}
	return (location->kind == LOCATION_VALUE || location->kind == LOCATION_MEMORY) &&
	       location->base != BASE_NONE && location->offset > -FARTHEST_BYTES &&
	       location->offset < FARTHEST_BYTES && location->piece_offset < FARTHEST_BYTES &&
	       location->piece_size < FARTHEST_BYTES;
}

static bool resolve(const struct routine *routine, struct binding *binding)
{
	struct location *location = &binding->location;
	if (!translate(location))
		return false;
	if (location->base == BASE_FRAME) {
		struct location frame = location_of(routine->function, DW_AT_frame_base);
		if (!translate(&frame) || frame.base == BASE_FRAME)
			return false;
		location->base = frame.base;
		location->offset += frame.offset;
	}
	binding->type = type_of_value(binding->variable);
	if (location->kind == LOCATION_MEMORY)
		return binding->type;
	if (location->base < 0 || (location->piece_size && location->piece_size != sizeof(void *)))
		return false;
	binding->pointee = inside_pointee(binding->type, (int64_t)location->piece_offset);
	return binding->pointee || (binding->type && binding->type->kind == TYPE_POINTER);
}

static void add_binding(struct routine *routine, struct binding binding, uint64_t lo, uint64_t hi)
{
	binding.lo = lo;
	binding.hi = hi;
	arena_check(routine->arena, vec_push(&routine->bindings, binding));
}

static void add_variable(struct routine *routine, struct die *variable, const struct die *scope)
{
	for (struct list list = list_of_locations(variable, DW_AT_location); list_next(&list);) {
		for (struct location piece = { 0 }; location_next(&list, &piece);) {
			struct binding binding = { .location = piece, .variable = variable };
			if (!resolve(routine, &binding))
				continue;
			if (list.hi != UINT64_MAX)
				add_binding(routine, binding, list.lo, list.hi);
			else
				for (struct list ranges = list_of_ranges(scope);
				     list_next(&ranges);)
					add_binding(routine, binding, ranges.lo, ranges.hi);
		}
	}
}

static void add_call(struct routine *routine, const struct die *site)
{
	uint64_t after = die_address(site, DW_AT_call_return_pc) ?: die_address(site, DW_AT_low_pc);
	size_t next = x86_function_kept_from(&routine->code, after);
	if (next && x86_next_address(routine_step(routine, next - 1)) == after)
		routine->callees[next - 1] =
			die_origin(site) ?: die_follow(site, DW_AT_call_origin);
}

/* Outer variables come first, so that inner ones have the last word on a register. */
static void add_scope(struct routine *routine, struct die *parent, const struct die *scope,
		      int depth)
{
	if (die_attribute(parent, DW_AT_ranges) || die_attribute(parent, DW_AT_high_pc))
		scope = parent;
	DIE_FOREACH(child, parent) {
		if (child->tag == DW_TAG_variable || child->tag == DW_TAG_formal_parameter)
			add_variable(routine, child, scope);
		else if (child->tag == DW_TAG_call_site || child->tag == DW_TAG_GNU_call_site)
			add_call(routine, child);
	}
	DIE_FOREACH(child, parent)
		if (depth < DEEPEST_SCOPE &&
		    (child->tag == DW_TAG_lexical_block || child->tag == DW_TAG_inlined_subroutine))
			add_scope(routine, child, scope, depth + 1);
}

void routine_read_variables(struct routine *routine)
{
	add_scope(routine, routine->function, routine->function, 0);
}
