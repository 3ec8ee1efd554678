#include "analyzer/names/dwarf/package.h"

#include "base/number.h"

/* By DW_SECT_*. Before version 5, number 5 was .debug_loc, and 8 nothing that we read. */
static const char *section_name(uint32_t number, uint16_t version)
{
	static const char *const names[] = {
		[1] = ".debug_info",	    [3] = ".debug_abbrev",   [5] = ".debug_loclists",
		[6] = ".debug_str_offsets", [8] = ".debug_rnglists",
	};
	if (version < 5 && (number == 5 || number == 8))
		return number == 5 ? ".debug_loc" : NULL;
	return number < COUNT_OF(names) ? names[number] : NULL;
}

static void borrow(struct debug_sections *package, const char *name, uint64_t offset, uint64_t size,
		   struct debug_sections *unit)
{
	struct cursor rest = sections_read(package, name, offset);
	const struct debug_section *whole = sections_find(package, name);
	if (rest.failed || !size)
		return;
	struct debug_section part = { .size = MIN(size, cursor_left(&rest)), .loaded = true };
	part.bytes = (uint8_t *)rest.at;
	memcpy(part.name, whole->name, sizeof(part.name));
	arena_check(unit->arena, vec_push(&unit->list, part));
}

/* Its row in the tables, from 1; or 0. */
static uint32_t row_of(struct cursor *index, uint32_t slot_count, uint64_t signature)
{
	struct cursor signatures = cursor_slice(index, slot_count * sizeof(uint64_t));
	struct cursor rows = cursor_slice(index, slot_count * sizeof(uint32_t));
	while (cursor_left(&rows)) {
		uint32_t row = cursor_u32(&rows);
		if (cursor_u64(&signatures) == signature)
			return row;
	}
	return 0;
}

void package_cut(struct debug_sections *package, uint64_t signature, struct debug_sections *unit)
{
	*unit = (struct debug_sections){ .arena = package->arena };
	struct cursor index = sections_read(package, ".debug_cu_index", 0);
	uint16_t version = (uint16_t)cursor_u32(&index);
	uint64_t row_bytes = cursor_u32(&index) * sizeof(uint32_t);
	uint32_t row_count = cursor_u32(&index), slot_count = cursor_u32(&index);
	uint32_t row = row_of(&index, slot_count, signature);
	if (!row || row > row_count)
		return;
	struct cursor numbers = cursor_slice(&index, row_bytes), offsets = index, sizes = index;
	cursor_take_array(&offsets, row - 1, row_bytes);
	cursor_take_array(&sizes, (uint64_t)row_count + row - 1, row_bytes);
	while (cursor_left(&numbers)) {
		const char *name = section_name(cursor_u32(&numbers), version);
		uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);
		if (name)
			borrow(package, name, offset, size, unit);
	}
	borrow(package, ".debug_str", 0, UINT64_MAX, unit);
}
