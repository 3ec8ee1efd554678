#include "analyzer/names/dwarf/address_hints.h"

#include "base/number.h"
#include "base/sorted.h"

enum {
	ADDRESS_BITS = 40,	    /* a larger number is no place in a binary */
	TABLE_HEADER_BYTES = 8,	    /* of a unit's part of .debug_addr */
	GLOBAL_LOCATION_BYTES = 9,  /* DW_OP_addr, and the address */
	THREAD_LOCATION_BYTES = 10, /* DW_OP_const8u, the offset, and the operation for threads */
};

static void add(struct address_hints *hints, struct unit *unit, uint64_t address)
{
	if (!(address >> ADDRESS_BITS))
		arena_check(unit->file->arena,
			    vec_push(&hints->list, (struct address_hint){ address, unit }));
}

static void search_entries(struct address_hints *hints, struct unit *unit)
{
	struct cursor rest = sections_read(&unit->file->sections, ".debug_info", unit->start);
	struct cursor bytes = cursor_slice(&rest, MIN(unit->end - unit->start, cursor_left(&rest)));
	/* An expression starts with its length. */
	for (; cursor_left(&bytes) > GLOBAL_LOCATION_BYTES; bytes.at++) {
		uint16_t start = cursor_u16(&(struct cursor){ bytes.at, bytes.end });
		if (start == (GLOBAL_LOCATION_BYTES | DW_OP_addr << 8) ||
		    start == (THREAD_LOCATION_BYTES | DW_OP_const8u << 8))
			add(hints, unit, cursor_u64(&(struct cursor){ bytes.at + 2, bytes.end }));
	}
}

/* False if the unit has a table whose end is unknown. */
static bool search_table(struct address_hints *hints, struct unit *unit)
{
	const struct attribute *base = die_attribute(&unit->root, DW_AT_addr_base);
	if (!base)
		return !die_attribute(&unit->root, DW_AT_GNU_addr_base);
	struct debug_sections *sections = &unit->file->sections;
	struct cursor rest =
		sections_read(sections, ".debug_addr", base->number - TABLE_HEADER_BYTES);
	struct cursor table = cursor_slice(&rest, cursor_u32(&rest));
	cursor_u32(&table); /* the version and sizes */
	/* If units share one table, its addresses tell nothing, and would fill the memory. */
	if (table.failed || unit->offset_size != sizeof(uint32_t) ||
	    hints->list.count > unit->file->sections.image_size)
		return false;
	while (cursor_left(&table))
		add(hints, unit, cursor_u64(&table));
	return true;
}

static int by_address(const void *left, const void *right)
{
	const struct address_hint *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: COMPARE(a->unit->start, b->unit->start);
}

static void search(struct address_hints *hints, struct debug_file *file)
{
	hints->cover_all_units = true;
	for (size_t i = 0; i < file->info_unit_count; i++) {
		search_entries(hints, file->units.items[i]);
		hints->cover_all_units &= search_table(hints, file->units.items[i]);
	}
	vec_sort(&hints->list, by_address);
}

const struct address_hint *address_hints_at(struct address_hints *hints, struct debug_file *file,
					    uint64_t address, size_t *count)
{
	if (!TAKE_OR(hints->were_sought, true))
		search(hints, file);
	const struct address_hint *all = hints->list.items;
	size_t first = SORTED_COUNT(i, hints->list.count, all[i].address < address);
	*count = SORTED_COUNT(i, hints->list.count, all[i].address <= address) - first;
	return *count ? all + first : NULL;
}
