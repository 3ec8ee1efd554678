/* Collects what DWARF says of a function's variables and calls, inlined functions included. */
#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/flow/routine.h"
#include "analyzer/names/types/inside.h"
#include "base/number.h"

enum {
	DEEPEST_SCOPE = 128,
	FARTHEST_BYTES = 1 << 30,
};

/* A block, or the function or inlined call that it is in. */
struct variable_scope {
	const struct die *ranges; /* the innermost entry that has some */
	bool in_library;
	int depth;
};

/* Turns DWARF's register numbers into ours. False for any but a general register. */
static bool translate(struct location *location)
{
	if (location->base >= 0) {
		location->base = x86_register_from_dwarf(location->base);
		if (location->base == X86_NO_REGISTER)
			return false;
	}
	return location->kind && location->kind != LOCATION_THREAD &&
	       location->offset > -FARTHEST_BYTES && location->offset < FARTHEST_BYTES &&
	       location->piece_offset < FARTHEST_BYTES && location->piece_size < FARTHEST_BYTES;
}

static bool locate(const struct routine *routine, struct location *location)
{
	if (!translate(location))
		return false;
	if (location->base != BASE_FRAME)
		return true;
	struct location frame = location_of(routine->function, DW_AT_frame_base);
	if (!translate(&frame) || frame.base == BASE_FRAME || frame.base == BASE_NONE)
		return false;
	location->base = frame.base;
	location->offset += frame.offset;
	return true;
}

/* Whether it can tell the type of a register, or of a place in the frame. */
static bool resolve(struct binding *binding)
{
	const struct location *location = &binding->location;
	if (location->kind == LOCATION_MEMORY)
		return binding->type && location->base != BASE_NONE;
	if (location->base < 0 || (location->piece_size && location->piece_size != sizeof(void *)))
		return false;
	binding->pointee = inside_pointee(binding->type, (int64_t)location->piece_offset);
	return binding->pointee || (binding->type && binding->type->kind == TYPE_POINTER);
}

static void add_binding(struct routine *routine, struct binding binding, bool is_self,
			const struct list *range)
{
	binding.lo = range->lo;
	binding.hi = range->hi;
	if (resolve(&binding))
		arena_check(routine->arena, vec_push(&routine->bindings, binding));
	if (is_self && !binding.location.piece_size)
		arena_check(routine->arena, vec_push(&routine->selves, binding));
}

static void add_variable(struct routine *routine, struct die *variable,
			 const struct variable_scope *scope)
{
	bool is_own = !scope->in_library && die_is_from_source(variable);
	bool is_self = scope->in_library && die_is_self(variable);
	for (struct list list = list_of_locations(variable, DW_AT_location); list_next(&list);) {
		for (struct location piece = { 0 }; location_next(&list, &piece);) {
			struct binding binding = { .location = piece,
						   .variable = variable,
						   .lasts_for_scope = list.hi == UINT64_MAX,
						   .is_own = is_own };
			if (!locate(routine, &binding.location))
				continue;
			binding.type = type_of_value(variable);
			if (list.hi != UINT64_MAX)
				add_binding(routine, binding, is_self, &list);
			else
				for (struct list ranges = list_of_ranges(scope->ranges);
				     list_next(&ranges);)
					add_binding(routine, binding, is_self, &ranges);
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
static void add_scope(struct routine *routine, struct die *parent, struct variable_scope scope)
{
	if (die_has_ranges(parent))
		scope.ranges = parent;
	if (parent->tag != DW_TAG_lexical_block)
		scope.in_library = library_has_file(lines_declared(parent).file);
	DIE_FOREACH(child, parent) {
		if (child->tag == DW_TAG_variable || child->tag == DW_TAG_formal_parameter)
			add_variable(routine, child, &scope);
		else if (child->tag == DW_TAG_call_site || child->tag == DW_TAG_GNU_call_site)
			add_call(routine, child);
	}
	scope.depth++;
	DIE_FOREACH(child, parent)
		if (scope.depth <= DEEPEST_SCOPE &&
		    (child->tag == DW_TAG_lexical_block || child->tag == DW_TAG_inlined_subroutine))
			add_scope(routine, child, scope);
}

static int compare_starts(const void *left, const void *right)
{
	const struct binding *a = left, *b = right;
	return COMPARE(a->lo, b->lo) ?: COMPARE(a->variable->offset, b->variable->offset);
}

void routine_read_variables(struct routine *routine)
{
	add_scope(routine, routine->function, (struct variable_scope){ routine->function });
	vec_sort(&routine->selves, compare_starts);
}
