#include "analyzer/names/flow/locals.h"

#include "analyzer/names/flow/stack_top.h"
#include "analyzer/names/types/inside.h"
#include "base/number.h"

enum {
	/* Code indexes an array as b[i - 3] as readily as it indexes its neighbour as a[i]. */
	USUAL_SHIFT_ELEMENTS = 3,
	/* a[i + 1] is likelier than b[i - k] only if k exceeds this, and so on for a[i + 2]. */
	CLEAR_MARGIN = 16,
};

/* An address as a variable in the frame sees it. */
struct local_view {
	const struct binding *binding;
	int64_t offset, size; /* within the binding, which may be a piece of its variable */
};

/* False unless the variable is in scope, and in the same frame as the address. */
static bool view_from(const struct moment *moment, const struct binding *binding,
		      struct value address, struct local_view *view)
{
	const struct location *location = &binding->location;
	if (location->kind != LOCATION_MEMORY || !moment_is_in(moment, binding))
		return false;
	struct value base = location->base == BASE_CFA ? (struct value){ VALUE_FRAME }
						       : moment->state->registers[location->base];
	*view = (struct local_view){ binding, address.offset - base.offset - location->offset,
				     (int64_t)location->piece_size ?: binding->type->size };
	return base.base == address.base && !base.stride && view->size;
}

static bool is_inside(const struct local_view *view, int64_t offset)
{
	return offset >= 0 && offset < view->size;
}

static int64_t variable_offset(const struct local_view *view)
{
	return view->offset + (int64_t)view->binding->location.piece_offset;
}

static int64_t element_size(const struct local_view *view)
{
	return MAX(type_element(view->binding->type)->size, 1);
}

/* Variables can share a slot; the innermost one that is in scope has it. */
static struct local_view holder_of(const struct moment *moment, struct value address)
{
	struct local_view holder = { 0 }, view;
	VEC_FOREACH(each, &moment->block->bindings)
		if (view_from(moment, *each, address, &view) && is_inside(&view, view.offset) &&
		    (!address.stride || inside_array((*each)->type, variable_offset(&view), 0)))
			holder = view;
	return holder;
}

/* Whether the stride is that of the variable's elements, or of an array in each of them. */
static bool is_stepped_by(const struct local_view *view, uint64_t stride)
{
	int64_t size = element_size(view);
	return stride % (uint64_t)size == 0 ||
	       inside_array(type_element(view->binding->type), modulo(view->offset, size), stride);
}

/*
 * Compilers fold the - 1 of b[i - 1] into the offset, which then lies in the variable before b.
 * So an array further up is a rival, unless it takes a far larger constant to explain the offset.
 */
static bool is_rival(const struct local_view *rival, const struct local_view *holder,
		     uint64_t stride)
{
	struct type *type = rival->binding->type;
	if (rival->offset >= 0 || rival->binding->variable == holder->binding->variable)
		return false;
	if (type_element(type) == type) {
		for (int64_t shift = 1; shift <= USUAL_SHIFT_ELEMENTS; shift++)
			if (inside_first_element(
				    type, variable_offset(rival) + shift * (int64_t)stride, stride))
				return true;
		return false;
	}
	int64_t size = element_size(rival);
	int64_t before = (size - 1 - rival->offset) / size;
	int64_t into = holder->offset / element_size(holder);
	if (!into)
		return before <= USUAL_SHIFT_ELEMENTS && is_stepped_by(rival, stride);
	if (!is_stepped_by(holder, stride))
		into = holder->offset / (int64_t)stride;
	return before <= into * CLEAR_MARGIN &&
	       (is_stepped_by(rival, stride) || (uint64_t)size % stride == 0);
}

void locals_find(const struct moment *moment, struct value address, struct referent *referent)
{
	if (!value_is_frame(address) || stack_top_is_probe(moment))
		return;
	struct local_view holder = holder_of(moment, address), view;
	if (!holder.binding)
		return;
	VEC_FOREACH(each, &moment->block->bindings)
		if (address.stride && view_from(moment, *each, address, &view) &&
		    is_rival(&view, &holder, address.stride))
			return;
	referent->local = holder.binding;
	referent->local_offset = variable_offset(&holder);
}

void locals_find_soon(const struct moment *now, struct value address, struct referent *referent)
{
	struct moment moment = *now;
	const struct x86_instruction *last = routine_step(now->routine, now->block->end - 1);
	for (;; moment.code++) {
		locals_find(&moment, address, referent);
		if (referent->local || moment.code == last ||
		    (moment.code > now->code && moment.code->flow == X86_FLOW_CALL))
			return;
	}
}

/* A loop's pointer may start just outside its array, so one step may cross the array's edge. */
static bool are_apart(const struct moment *moment, struct value a, struct value b)
{
	bool in_variable = false;
	int64_t distance = b.offset - a.offset;
	struct local_view view;
	VEC_FOREACH(each, &moment->block->bindings) {
		if (!view_from(moment, *each, a, &view))
			continue;
		int inside =
			is_inside(&view, view.offset) + is_inside(&view, view.offset + distance);
		bool is_step =
			llabs(distance) <= element_size(&view) && llabs(distance) < view.size;
		if (inside == 2 || (inside && is_step))
			return false;
		in_variable |= inside;
	}
	return in_variable;
}

bool locals_keep_apart(const struct moment *moment, struct value *value, struct value other)
{
	if (!value_is_frame(*value) || value->base != other.base || value->offset == other.offset ||
	    !are_apart(moment, *value, other))
		return false;
	*value = VALUE_UNKNOWN;
	return true;
}

bool locals_keep_states_apart(const struct moment *moment, struct state *state)
{
	bool changed = false;
	for (int i = 0; state->reached && i < X86_REGISTERS; i++)
		if (i != X86_RSP)
			changed |= locals_keep_apart(moment, &state->registers[i],
						     moment->state->registers[i]);
	for (struct spill *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
		struct value address = { slot->base, .offset = slot->offset };
		changed |=
			locals_keep_apart(moment, &slot->value, state_load(moment->state, address));
	}
	return changed;
}
