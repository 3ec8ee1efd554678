/* Names every function and variable of an ELF file from its DWARF, down to the fields. */
#include <sys/mman.h>

#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/dwarf/package.h"
#include "analyzer/names/flow/flow.h"
#include "analyzer/names/types/layout.h"
#include "base/number.h"

enum {
	MOST_SYMBOLS = 16,
	MOST_CODE_BYTES = 128,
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

static void cut_package(struct arena *arena, int fd)
{
	CLEANUP(sections_close) struct debug_sections package, unit;
	sections_open(&package, arena, fd);
	package_cut(&package, 0, &unit);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	CLEANUP(arena_clear) struct arena arena = { 0 };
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
