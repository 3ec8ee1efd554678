/*
 * Units are found by the ranges in their roots. Variables and types have no such table, so units
 * are indexed one after another until the wanted one turns up; those with samples come first, and
 * usually hold it. For a variable, address_hints.h then says which to try next.
 */
#include "analyzer/names/dwarf/debug_info.h"

#include "analyzer/names/dwarf/adapter.h"
#include "analyzer/names/dwarf/address_hints.h"
#include "analyzer/names/dwarf/code_ranges.h"
#include "analyzer/names/dwarf/package.h"
#include "analyzer/names/dwarf/scopes.h"
#include "analyzer/names/dwarf/unit_index.h"
#include "base/text.h"

struct debug_info {
	struct search search;
	struct elf_file *symbols;
	struct debug_file *main;
	struct debug_sections package;
	VEC(struct debug_file *) files; /* all that are open */
	bool package_sought, by_gold;
	const char *missing;
	code_ranges units;
	struct unit_index index;
	struct address_hints hints;
	size_t next_file, next_unit; /* to be indexed */
};

static struct debug_file *adopt_sections(struct debug_info *info, struct debug_sections *sections)
{
	struct debug_file *file = debug_file_open(info, sections);
	if (!file || arena_check(info->search.arena, vec_push(&info->files, file)))
		return file;
	debug_file_close(file);
	return NULL;
}

static struct debug_file *adopt(struct debug_info *info, const struct elf_file *elf)
{
	struct debug_sections sections;
	sections_open(&sections, info->search.arena, elf ? elf_file_fd(elf) : -1);
	return adopt_sections(info, &sections);
}

static void open_alternate(struct debug_info *info)
{
	const char *wanted;
	AUTO(elf_file_close)
	struct elf_file *elf = search_alternate(&info->search, &info->main->sections, &wanted);
	struct debug_file *alternate = adopt(info, elf);
	if (alternate)
		adapter_set_alternate(info->main, alternate);
	else
		info->missing = wanted;
}

struct debug_info *debug_info_open(const struct search *search, struct elf_file *file)
{
	struct debug_info *info = ARENA_NEW(search->arena, struct debug_info);
	if (!info)
		return NULL;
	*info = (struct debug_info){ *search, file };
	unit_index_init(&info->index, search->arena);
	if (!(info->main = adopt(info, file)))
		return NULL;
	info->by_gold = elf_file_is_linked_by_gold(file);
	open_alternate(info);
	VEC_FOREACH(unit, &info->main->units)
		code_ranges_add(&info->units, &(*unit)->root);
	code_ranges_sort(&info->units);
	return info;
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	VEC_FOREACH(file, &info->files)
		debug_file_close(*file);
	sections_close(&info->package);
	vec_free(&info->files);
	vec_free(&info->units);
	vec_free(&info->hints.list);
	unit_index_clear(&info->index);
}

struct elf_file *debug_info_symbols(const struct debug_info *info)
{
	return info->symbols;
}

const struct debug_file *debug_info_main_file(const struct debug_info *info)
{
	return info->main;
}

const char *debug_info_missing(const struct debug_info *info)
{
	return info ? info->missing : NULL;
}

static struct unit *find_split(struct debug_info *info, struct unit *skeleton, const char *name)
{
	if (!TAKE_OR(info->package_sought, true)) {
		AUTO(elf_file_close) struct elf_file *elf = search_package(&info->search);
		sections_open(&info->package, info->search.arena, elf ? elf_file_fd(elf) : -1);
	}
	struct debug_sections packed;
	package_cut(&info->package, skeleton->signature, &packed);
	struct unit *split = debug_file_unit(adopt_sections(info, &packed), skeleton->signature);
	const char *folder = die_text(&skeleton->root, DW_AT_comp_dir);
	for (size_t place = 0; !split && place < SEARCH_SPLIT_PLACES; place++) {
		AUTO(elf_file_close)
		struct elf_file *elf = search_split(&info->search, folder, name, place);
		split = debug_file_unit(adopt(info, elf), skeleton->signature);
	}
	return split;
}

/* The unit that holds a skeleton's entries; any other unit holds its own. */
static struct unit *contents_of(struct debug_info *info, struct unit *unit)
{
	if (unit->split)
		return unit->split;
	const char *name =
		die_text(&unit->root, DW_AT_dwo_name) ?: die_text(&unit->root, DW_AT_GNU_dwo_name);
	struct unit *split = name ? find_split(info, unit, name) : unit;
	if (!split)
		info->missing = name;
	unit->split = split ?: unit;
	unit->split->skeleton = unit;
	return unit->split;
}

static bool index_another(struct debug_info *info)
{
	for (; info->next_file < info->files.count; info->next_file++, info->next_unit = 0) {
		struct debug_file *file = info->files.items[info->next_file];
		if (info->next_unit == file->units.count)
			continue;
		struct unit *unit = file->units.items[info->next_unit++];
		unit_index_add(&info->index, file == info->main ? contents_of(info, unit) : unit);
		return true;
	}
	return false;
}

static struct die *look_up(struct debug_info *info, struct index_key key, enum debug_effort effort)
{
	if (!info)
		return NULL;
	while (!unit_index_has(&info->index, key))
		if (info->index.bytes >> 20 >= effort || !index_another(info))
			return NULL;
	return unit_index_find(&info->index, key);
}

bool debug_info_omits(const char *symbol)
{
	return text_starts_with(symbol, "_ZT") || text_starts_with(symbol, "_ZG");
}

struct die *debug_info_variable_at(struct debug_info *info, uint64_t address, bool thread_local,
				   enum debug_effort effort)
{
	struct index_key key = unit_index_place_key(address, thread_local, false);
	if (info && effort == DEBUG_THOROUGH && !unit_index_has(&info->index, key)) {
		size_t count;
		const struct address_hint *hints =
			address_hints_at(&info->hints, info->main, address, &count);
		for (size_t i = 0; i < count && !unit_index_has(&info->index, key); i++)
			unit_index_add(&info->index, contents_of(info, hints[i].unit));
		/* Without a hint it most likely has no entry, as it came from a static library. */
		if (info->hints.cover_all_units)
			effort = DEBUG_MODEST;
	}
	return look_up(info, key, effort);
}

struct die *debug_info_piece_at(struct debug_info *info, uint64_t address, bool thread_local,
				uint64_t *piece_offset)
{
	return info ? unit_index_find_piece(&info->index, address, thread_local, piece_offset)
		    : NULL;
}

struct die *debug_info_declaration_of(struct debug_info *info, const char *symbol)
{
	return look_up(info, unit_index_name_key(KEY_DECLARATION, symbol), DEBUG_AT_HAND);
}

struct die *debug_info_type_named(struct debug_info *info, const char *name,
				  enum debug_effort effort)
{
	return look_up(info, unit_index_name_key(KEY_TYPE, name), effort);
}

struct die *debug_info_class_named(struct debug_info *info, const char *name)
{
	return debug_info_type_named(info, name, DEBUG_MODEST)
		       ?: info->search.find_class(info->search.context, name);
}

bool debug_info_is_system(const struct debug_info *info)
{
	return info->search.is_system;
}

struct unit *debug_info_unit_at(struct debug_info *info, uint64_t address)
{
	const struct code_range *range =
		info ? code_ranges_at(info->units.items, info->units.count, address) : NULL;
	return range ? contents_of(info, range->unit) : NULL;
}

struct die *debug_info_function_at(struct debug_info *info, uint64_t address)
{
	struct unit *unit = debug_info_unit_at(info, address);
	if (!unit)
		return NULL;
	unit_index_add(&info->index, unit);
	const struct code_range *range =
		code_ranges_at(unit->functions, unit->function_count, address);
	return range ? die_at(unit, range->offset) : NULL;
}

size_t debug_info_functions_at(struct debug_info *info, uint64_t address, struct die **found,
			       size_t most)
{
	const struct code_range *units =
		info ? code_ranges_at(info->units.items, info->units.count, address) : NULL;
	if (!units)
		return 0;
	/* Other linkers overlap units only in copies of one inline function, and those are many. */
	size_t unit_count = info->by_gold ? code_ranges_count_alike(info->units.items, units) : 1,
	       count = 0;
	for (size_t i = 0; i < unit_count && count < most; i++) {
		struct unit *unit = contents_of(info, (units - i)->unit);
		if (i && (units - i)->unit == (units - i + 1)->unit)
			continue;
		unit_index_add(&info->index, unit);
		const struct code_range *last =
			code_ranges_at(unit->functions, unit->function_count, address);
		for (size_t j = 0;
		     j < code_ranges_count_alike(unit->functions, last) && count < most; j++)
			found[count++] = die_at(unit, (last - j)->offset);
	}
	return count;
}

struct die *debug_info_nth_function(struct unit *unit, size_t index)
{
	return index < unit->function_count ? die_at(unit, unit->functions[index].offset) : NULL;
}

bool debug_info_defines(struct debug_info *info, const char *name)
{
	/* libc is full of aliases, and reading all its units to rule one out takes a second. */
	return look_up(info, unit_index_name_key(KEY_FUNCTION, name),
		       info && debug_info_is_system(info) ? DEBUG_AT_HAND : DEBUG_THOROUGH);
}

struct die *debug_info_scope_at(struct debug_info *info, uint64_t address)
{
	return scopes_innermost(debug_info_function_at(info, address), address);
}
