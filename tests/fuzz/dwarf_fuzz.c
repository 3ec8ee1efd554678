/* Names every function and variable of an ELF file from its DWARF, down to the fields. */
#include <sys/mman.h>

#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/dwarf/location.h"
#include "analyzer/names/dwarf/package.h"
#include "analyzer/names/flow/flow.h"
#include "analyzer/names/types/layout.h"
#include "base/number.h"

enum {
	MOST_SYMBOLS = 16,
	MOST_CODE_BYTES = 128,
	DEEPEST_ENTRY = 4,
	INDEX_HEADER_BYTES = 16,
};

static void name_code(struct debug_info *info, struct elf_file *elf, struct layouts *layouts)
{
	size_t count;
	const struct elf_symbol *symbols = elf_file_symbols(elf, ELF_FUNCTION, &count);
	for (size_t i = 0; i < MIN(count, MOST_SYMBOLS); i++) {
		for (uint64_t at = 0; at < MIN(symbols[i].size, MOST_CODE_BYTES); at += 3) {
			uint64_t address = symbols[i].address + at;
			struct unit *unit = debug_info_unit_at(info, address);
			if (unit)
				lines_at(unit, address);
			die_qualified_name(debug_info_scope_at(info, address));
			const struct deduction *deduction = flow_finding_at(info, elf, address);
			if (deduction && deduction->type)
				layout_field_at(layout_of(layouts, deduction->type),
						deduction->offset);
		}
	}
}

static void name_data(struct debug_info *info, struct elf_file *elf, struct layouts *layouts)
{
	size_t count;
	const struct elf_symbol *symbols = elf_file_symbols(elf, ELF_VARIABLE, &count);
	for (size_t i = 0; i < MIN(count, MOST_SYMBOLS); i++) {
		const struct die *variable =
			debug_info_variable_at(info, symbols[i].address, false, DEBUG_THOROUGH);
		lines_declared(variable);
		layout_of(layouts, type_element(type_of_value(variable)));
	}
}

static void read_lists(struct die *parent, int depth)
{
	DIE_FOREACH(child, parent) {
		die_covers(child, 0);
		for (struct list list = list_of_locations(child, DW_AT_location); list_next(&list);)
			for (struct location piece = { 0 }; location_next(&list, &piece);)
				;
		if (depth < DEEPEST_ENTRY)
			read_lists(child, depth + 1);
	}
}

/* Takes the file for a .dwp, and reads the first unit that its index lists. */
static void cut_package(struct arena *arena, int fd)
{
	CLEANUP(sections_close) struct debug_sections package;
	sections_open(&package, arena, fd);
	struct cursor slots = sections_read(&package, ".debug_cu_index", INDEX_HEADER_BYTES);
	uint64_t signature = 0;
	while (!signature && cursor_left(&slots))
		signature = cursor_u64(&slots);
	struct debug_sections sections;
	package_cut(&package, signature, &sections);
	struct debug_file *file = debug_file_open(NULL, &sections);
	struct unit *unit = debug_file_unit(file, signature);
	if (unit)
		read_lists(&unit->root, 0);
	debug_file_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	CLEANUP(arena_clear) struct arena arena = { 0 };
	sections_measure(&arena, fd);
	cut_package(&arena, fd);
	AUTO(elf_file_close) struct elf_file *elf = search_open_fd(&arena, fd);
	struct debug_info *info =
		elf ? debug_info_open(&(struct search){ &arena, .path = "/input" }, elf) : NULL;
	if (!info)
		return 0;
	struct layouts layouts = { &arena, MAP_OF_STRINGS(struct layout) };
	name_code(info, elf, &layouts);
	name_data(info, elf, &layouts);
	map_clear(&layouts.by_identity);
	debug_info_close(info);
	return 0;
}
