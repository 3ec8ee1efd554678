#include "analyzer/names/dwarf/location.h"

static void start(struct location *location, enum location_kind kind, int64_t base, uint64_t offset)
{
	location->kind = base < INT8_MAX && base >= BASE_CFA ? kind : LOCATION_UNKNOWN;
	location->base = (int)base;
	location->offset = (int64_t)offset;
}

/* The operations that can come first. */
static bool read_start(struct list *list, uint8_t operation, struct location *location)
{
	struct cursor *rest = &list->expression;
	switch (operation) {
	case DW_OP_reg0 ... DW_OP_reg31:
		start(location, LOCATION_VALUE, operation - DW_OP_reg0, 0);
		return true;
	case DW_OP_regx:
		start(location, LOCATION_VALUE, (uint16_t)cursor_uleb(rest), 0);
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		start(location, LOCATION_MEMORY, operation - DW_OP_breg0,
		      (uint64_t)cursor_sleb(rest));
		return true;
	case DW_OP_fbreg:
		start(location, LOCATION_MEMORY, BASE_FRAME, (uint64_t)cursor_sleb(rest));
		return true;
	case DW_OP_call_frame_cfa:
		start(location, LOCATION_MEMORY, BASE_CFA, 0);
		return true;
	case DW_OP_addr:
	case DW_OP_const8u:
		start(location, LOCATION_MEMORY, BASE_NONE, cursor_u64(rest));
		return true;
	case DW_OP_const4u:
		start(location, LOCATION_MEMORY, BASE_NONE, cursor_u32(rest));
		return true;
	case DW_OP_addrx:
	case DW_OP_constx:
	case DW_OP_GNU_addr_index:
	case DW_OP_GNU_const_index:
		start(location, LOCATION_MEMORY, BASE_NONE,
		      unit_address(list->unit, cursor_uleb(rest)));
		return true;
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		location->target =
			list->unit->offset_size == 8 ? cursor_u64(rest) : cursor_u32(rest);
		start(location, LOCATION_IMPLICIT, BASE_NONE, (uint64_t)cursor_sleb(rest));
		return true;
	default:
		return false;
	}
}

static void change_kind(struct location *location, enum location_kind kind)
{
	location->kind = location->kind == LOCATION_MEMORY ? kind : LOCATION_UNKNOWN;
}

/* False, with nothing read, unless a sum follows. */
static bool add_constant(struct list *list, struct location *location)
{
	struct cursor rest = list->expression;
	int64_t constant = cursor_sleb(&rest);
	if (cursor_u8(&rest) != DW_OP_plus)
		return false;
	location->offset = (int64_t)((uint64_t)location->offset + (uint64_t)constant);
	list->expression = rest;
	return true;
}

static bool read_more(struct list *list, uint8_t operation, struct location *location)
{
	switch (operation) {
	case DW_OP_plus_uconst:
		location->offset =
			(int64_t)((uint64_t)location->offset + cursor_uleb(&list->expression));
		return true;
	case DW_OP_consts: /* as in LLVM's base of a frame that it probes */
		return add_constant(list, location);
	case DW_OP_stack_value:
		change_kind(location, LOCATION_VALUE);
		return true;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		change_kind(location, LOCATION_THREAD);
		return true;
	default:
		return false;
	}
}

/* Steps over an operation that we do not follow, so that the pieces after it can be read. */
static bool skip(struct list *list, uint8_t operation)
{
	struct cursor *rest = &list->expression;
	switch (operation) {
	case DW_OP_deref:
	case DW_OP_dup ... DW_OP_over:
	case DW_OP_swap ... DW_OP_plus:
	case DW_OP_shl ... DW_OP_xor:
	case DW_OP_eq ... DW_OP_ne:
	case DW_OP_lit0 ... DW_OP_lit31:
		return true;
	case DW_OP_const1u:
	case DW_OP_const1s:
	case DW_OP_deref_size:
		cursor_u8(rest);
		return true;
	case DW_OP_const2u:
	case DW_OP_const2s:
		cursor_u16(rest);
		return true;
	case DW_OP_const4s:
		cursor_u32(rest);
		return true;
	case DW_OP_const8s:
		cursor_u64(rest);
		return true;
	case DW_OP_constu:
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		cursor_uleb(rest);
		return true;
	case DW_OP_consts:
		cursor_sleb(rest);
		return true;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
	case DW_OP_implicit_value:
		cursor_take(rest, cursor_uleb(rest));
		return true;
	default:
		return read_start(list, operation, &(struct location){ 0 });
	}
}

bool location_next(struct list *list, struct location *location)
{
	struct cursor *rest = &list->expression;
	*location =
		(struct location){ .piece_offset = location->piece_offset + location->piece_size };
	for (bool first = true; cursor_left(rest); first = false) {
		uint8_t operation = cursor_u8(rest);
		if (operation == DW_OP_piece) {
			location->piece_size = cursor_uleb(rest);
			return !rest->failed;
		}
		if (!(first ? read_start : read_more)(list, operation, location)) {
			location->kind = LOCATION_UNKNOWN;
			/* The length of an unknown operation is unknown too: the rest is lost. */
			if (!skip(list, operation))
				cursor_fail(rest);
		}
		if (!cursor_left(rest))
			return !rest->failed;
	}
	return false;
}

struct list location_pieces(const struct die *die, uint16_t name)
{
	const struct attribute *value = die_attribute(die, name);
	return value && value->kind == ATTRIBUTE_BYTES ? list_of_locations(die, name)
						       : (struct list){ 0 };
}

struct location location_of(const struct die *die, uint16_t name)
{
	struct list list = location_pieces(die, name);
	struct location location = { 0 };
	return location_next(&list, &location) && !location.piece_size ? location
								       : (struct location){ 0 };
}
