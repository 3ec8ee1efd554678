#include "analyzer/names/flow/call_types.h"

#include "analyzer/names/flow/locals.h"
#include "analyzer/names/types/inside.h"

static bool is_struct(struct value value)
{
	return value.base == VALUE_POINTER && type_is_record(value.type);
}

static const struct call_types *keep(const struct moment *moment,
				     const struct call_types *arguments)
{
	for (int i = 0; i < X86_REGISTERS; i++)
		if (is_struct(arguments->registers[i]))
			return arena_copy(moment->routine->arena, arguments, 1, sizeof(*arguments));
	return NULL;
}

static struct call_types in_registers(const struct moment *moment)
{
	struct call_types arguments = { 0 };
	for (int i = 0; i < X86_REGISTERS; i++)
		if (ABI_ARGUMENTS & x86_bit(i))
			arguments.registers[i] = moment->state->registers[i];
	return arguments;
}

static struct value into_local(const struct moment *call, struct value address)
{
	struct referent referent = { address };
	locals_find_soon(call, address, &referent);
	return referent.local ? value_pointer(referent.local->type, referent.local_offset)
			      : VALUE_UNKNOWN;
}

const struct call_types *call_types_passed(const struct moment *moment)
{
	struct call_types arguments = in_registers(moment);
	for (int i = 0; i < X86_REGISTERS; i++)
		if (value_is_frame(arguments.registers[i]))
			arguments.registers[i] = into_local(moment, arguments.registers[i]);
	return keep(moment, &arguments);
}

const struct call_types *call_types_taken(const struct moment *moment)
{
	struct call_types arguments = in_registers(moment);
	return keep(moment, &arguments);
}

/* Whether some struct that starts at `offset` in `whole` has the given size. */
static bool has_struct_of_size(const struct type *whole, int64_t offset, int64_t size, int depth)
{
	enum {
		DEEPEST = 16
	};
	if (!whole || whole->kind != TYPE_STRUCT || depth > DEEPEST)
		return false;
	if (!offset && whole->size == size)
		return true;
	for (size_t i = 0; i < whole->member_count; i++) {
		const struct member *member = &whole->members[i];
		if (offset >= member->offset && offset - member->offset < member->size)
			return has_struct_of_size(member->type, offset - member->offset, size,
						  depth + 1);
	}
	return false;
}

static bool conflict(struct value taken, struct value passed)
{
	int64_t place = value_place(passed);
	return is_struct(taken) && is_struct(passed) && !taken.offset && place >= 0 &&
	       taken.type->kind == TYPE_STRUCT &&
	       has_struct_of_size(passed.type, place, taken.type->size, 0) &&
	       inside_part(passed.type, place, taken.type) < 0 &&
	       inside_part(taken.type, 0, passed.type) < 0;
}

bool call_types_conflict(const struct call_types *taken, const struct call_types *passed)
{
	for (int i = 0; i < X86_REGISTERS; i++)
		if (conflict(taken->registers[i], passed->registers[i]))
			return true;
	return false;
}

bool call_types_overlap(const struct call_types *inner, const struct call_types *outer)
{
	for (int i = 0; i < X86_REGISTERS; i++)
		for (int j = 0; is_struct(inner->registers[i]) && j < X86_REGISTERS; j++)
			if (is_struct(outer->registers[j]) &&
			    !inside_part(outer->registers[j].type, 0, inner->registers[i].type))
				return true;
	return false;
}
