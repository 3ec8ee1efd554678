#include "analyzer/names/dwarf/lists.h"

/* DW_RLE_* and DW_LLE_* agree up to here. After it, locations have one more kind. */
enum {
	LAST_SHARED_KIND = DW_LLE_offset_pair
};

static uint64_t own_number(const struct die *die, uint16_t name, uint64_t fallback)
{
	const struct attribute *value = die_attribute(die, name);
	return value ? value->number : fallback;
}

uint64_t unit_address(const struct unit *unit, uint64_t index)
{
	const struct die *root = &unit->skeleton->root;
	uint64_t base = own_number(root, DW_AT_addr_base, own_number(root, DW_AT_GNU_addr_base, 0));
	struct cursor table = sections_read(&unit->skeleton->file->sections, ".debug_addr", base);
	cursor_take_array(&table, index, sizeof(uint64_t));
	return cursor_u64(&table);
}

uint64_t die_address(const struct die *die, uint16_t name)
{
	const struct attribute *value = die_attribute(die, name);
	if (value && value->kind == ATTRIBUTE_ADDRESS_INDEX)
		return unit_address(die->unit, value->number);
	return value && value->kind == ATTRIBUTE_ADDRESS ? value->number : 0;
}

/* Version 5 can name a list by its place in a table of offsets. */
static struct cursor find_list(const struct unit *unit, const struct attribute *value,
			       const char *section, uint16_t base_name)
{
	struct debug_sections *sections = &unit->file->sections;
	if (value->kind != ATTRIBUTE_LIST_INDEX)
		return sections_read(sections, section, value->number);
	uint64_t header_bytes = unit->offset_size == sizeof(uint32_t) ? 12 : 20;
	uint64_t base = own_number(&unit->root, base_name, header_bytes);
	struct cursor table = sections_read(sections, section, base);
	cursor_take_array(&table, value->number, unit->offset_size);
	uint64_t offset =
		unit->offset_size == sizeof(uint32_t) ? cursor_u32(&table) : cursor_u64(&table);
	return table.failed ? table : sections_read(sections, section, base + offset);
}

static struct list list_start(const struct unit *unit, struct cursor items, bool has_expressions)
{
	return (struct list){ .unit = unit,
			      .rest = items,
			      .base = die_address(&unit->skeleton->root, DW_AT_low_pc),
			      .has_expressions = has_expressions };
}

struct list list_of_ranges(const struct die *die)
{
	const struct unit *unit = die->unit, *skeleton = unit->skeleton;
	const struct attribute *ranges = die_attribute(die, DW_AT_ranges);
	if (ranges && unit->version >= 5)
		return list_start(unit,
				  find_list(unit, ranges, ".debug_rnglists", DW_AT_rnglists_base),
				  false);
	if (ranges) {
		uint64_t offset = ranges->number;
		if (unit != skeleton)
			offset += own_number(&skeleton->root, DW_AT_GNU_ranges_base, 0);
		return list_start(unit,
				  sections_read(&skeleton->file->sections, ".debug_ranges", offset),
				  false);
	}
	const struct attribute *high = die_attribute(die, DW_AT_high_pc);
	if (!high)
		return (struct list){ 0 };
	uint64_t lo = die_address(die, DW_AT_low_pc);
	uint64_t hi = high->kind == ATTRIBUTE_NUMBER ? lo + high->number
						     : die_address(die, DW_AT_high_pc);
	return (struct list){ lo, hi, .single = lo && lo < hi };
}

struct list list_of_locations(const struct die *die, uint16_t name)
{
	const struct attribute *value = die_attribute(die, name);
	if (!value || value->kind == ATTRIBUTE_TEXT)
		return (struct list){ 0 };
	const struct unit *unit = die->unit;
	if (value->kind == ATTRIBUTE_BYTES)
		return (struct list){ 0, UINT64_MAX, cursor_over(value->bytes, value->size), unit,
				      .single = true };
	const char *section = unit->version >= 5 ? ".debug_loclists" : ".debug_loc";
	return list_start(unit, find_list(unit, value, section, DW_AT_loclists_base), true);
}

enum item {
	ITEM_END,
	ITEM_RANGE,
	ITEM_OTHER,
};

/* Before version 5: pairs of addresses. */
static enum item read_pair(struct list *list)
{
	uint64_t lo = cursor_u64(&list->rest), hi = cursor_u64(&list->rest);
	if (lo == UINT64_MAX) {
		list->base = hi;
		return ITEM_OTHER;
	}
	list->lo = list->base + lo;
	list->hi = list->base + hi;
	return lo || hi ? ITEM_RANGE : ITEM_END;
}

/* Version 5, and the locations of the split units that came before it. */
static enum item read_tagged(struct list *list)
{
	struct cursor *rest = &list->rest;
	unsigned kind = cursor_u8(rest);
	if (!list->has_expressions && kind > LAST_SHARED_KIND)
		kind++;
	switch (kind) {
	case DW_LLE_base_addressx:
		list->base = unit_address(list->unit, cursor_uleb(rest));
		return ITEM_OTHER;
	case DW_LLE_base_address:
		list->base = cursor_u64(rest);
		return ITEM_OTHER;
	case DW_LLE_startx_endx:
		list->lo = unit_address(list->unit, cursor_uleb(rest));
		list->hi = unit_address(list->unit, cursor_uleb(rest));
		return ITEM_RANGE;
	case DW_LLE_startx_length:
		list->lo = unit_address(list->unit, cursor_uleb(rest));
		list->hi = list->lo +
			   (list->unit->version >= 5 ? cursor_uleb(rest) : cursor_u32(rest));
		return ITEM_RANGE;
	case DW_LLE_offset_pair:
		list->lo = list->base + cursor_uleb(rest);
		list->hi = list->base + cursor_uleb(rest);
		if (!list->base) /* relative to code that the linker dropped */
			list->lo = 0;
		return ITEM_RANGE;
	case DW_LLE_default_location:
		list->lo = 0;
		return ITEM_RANGE;
	case DW_LLE_start_end:
		list->lo = cursor_u64(rest);
		list->hi = cursor_u64(rest);
		return ITEM_RANGE;
	case DW_LLE_start_length:
		list->lo = cursor_u64(rest);
		list->hi = list->lo + cursor_uleb(rest);
		return ITEM_RANGE;
	default:
		return ITEM_END;
	}
}

bool list_next(struct list *list)
{
	if (TAKE_OR(list->single, false))
		return true;
	while (cursor_left(&list->rest)) {
		const struct unit *unit = list->unit;
		bool modern = unit->version >= 5;
		enum item item = modern || (list->has_expressions && unit != unit->skeleton)
					 ? read_tagged(list)
					 : read_pair(list);
		if (item == ITEM_RANGE && list->has_expressions)
			list->expression =
				cursor_slice(&list->rest, modern ? cursor_uleb(&list->rest)
								 : cursor_u16(&list->rest));
		if (item == ITEM_END || list->rest.failed)
			break;
		/* gcc gives an empty range to a variable that lives between two instructions. */
		if (item == ITEM_RANGE && list->has_expressions && list->lo == list->hi)
			list->hi++;
		if (item == ITEM_RANGE && list->lo && list->lo < list->hi)
			return true;
	}
	cursor_fail(&list->rest);
	return false;
}

bool die_covers(const struct die *die, uint64_t address)
{
	for (struct list ranges = list_of_ranges(die); list_next(&ranges);)
		if (ranges.lo <= address && address < ranges.hi)
			return true;
	return false;
}
