/*
 * Units are found by the ranges in their roots. Variables and types have no such table, so units
 * are indexed one after another until the wanted one turns up; those with samples come first, and
 * usually hold it. For a variable, address_hints.h then says which to try next.
 */
#include "analyzer/names/dwarf/debug_info.h"

#include "analyzer/names/dwarf/adapter.h"
#include "analyzer/names/dwarf/address_hints.h"
#include "analyzer/names/dwarf/location.h"
#include "analyzer/names/dwarf/package.h"
#include "analyzer/names/dwarf/scopes.h"
#include "base/number.h"
#include "base/sorted.h"
#include "base/text.h"

struct code_range {
	uint64_t lo, hi;
	struct unit *unit;
	uint64_t offset; /* of the function's entry */
};

typedef VEC(struct code_range) code_ranges;

enum {
	KEY_VARIABLE,
	KEY_THREAD_LOCAL,
	KEY_PIECE,
	KEY_THREAD_LOCAL_PIECE,
	KEY_DECLARATION,
	KEY_TYPE,
	KEY_FUNCTION,
};

struct indexed {
	struct index_key {
		uint64_t kind;
		uint64_t value; /* an address, or the hash of a name */
	} key;
	struct unit *unit;
	uint64_t offset;
};

struct debug_info {
	struct search search;
	struct elf_file *symbols;
	struct debug_file *main;
	struct debug_sections package;
	VEC(struct debug_file *) files; /* all that are open */
	bool package_sought, by_gold;
	const char *missing;
	code_ranges units;
	struct map index;
	struct address_hints hints;
	size_t next_file, next_unit; /* to be indexed */
	uint64_t indexed_bytes;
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

static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;
	return COMPARE(a->lo, b->lo) ?: COMPARE(b->unit->start, a->unit->start)
		       ?: COMPARE(b->offset, a->offset);
}

static void add_ranges(code_ranges *ranges, const struct die *die)
{
	for (struct list list = list_of_ranges(die); list_next(&list);) {
		struct code_range range = { list.lo, list.hi, die->unit, die->offset };
		arena_check(die->unit->file->arena, vec_push(ranges, range));
	}
}

static const struct code_range *range_at(const struct code_range *ranges, size_t count,
					 uint64_t address)
{
	size_t before = SORTED_COUNT(i, count, ranges[i].lo <= address);
	return before && address < ranges[before - 1].hi ? &ranges[before - 1] : NULL;
}

struct debug_info *debug_info_open(const struct search *search, struct elf_file *file)
{
	struct debug_info *info = ARENA_NEW(search->arena, struct debug_info);
	if (!info)
		return NULL;
	*info = (struct debug_info){ *search, file, .index = MAP_OF(struct indexed, key) };
	if (!(info->main = adopt(info, file)))
		return NULL;
	info->by_gold = elf_file_is_linked_by_gold(file);
	open_alternate(info);
	VEC_FOREACH(unit, &info->main->units)
		add_ranges(&info->units, &(*unit)->root);
	vec_sort(&info->units, compare_ranges);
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
	map_clear(&info->index);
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

/* FNV-1a, which can go on from the hash of a scope's name. */
static const uint64_t EMPTY_HASH = 0xcbf29ce484222325;

static uint64_t hash_more(uint64_t hash, const char *text)
{
	while (*text)
		hash = (hash ^ (uint8_t)*text++) * 0x100000001b3;
	return hash;
}

struct indexer {
	struct adapter_visitor visitor;
	struct debug_info *info;
	code_ranges functions;
};

static bool is_indexed(uint16_t tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_variable || tag == DW_TAG_namespace ||
	       tag == DW_TAG_typedef || die_is_record(&(struct die){ .tag = tag });
}

static void add_to_index(struct debug_info *info, struct index_key key, const struct die *die)
{
	struct indexed *entry = map_insert(&info->index, &key, NULL);
	if (arena_check(info->search.arena, entry) && !entry->unit)
		*entry = (struct indexed){ key, die->unit, die->offset };
}

static struct index_key key_of_place(uint64_t address, bool thread_local, bool is_piece)
{
	if (is_piece)
		return (struct index_key){ thread_local ? KEY_THREAD_LOCAL_PIECE : KEY_PIECE,
					   address };
	return (struct index_key){ thread_local ? KEY_THREAD_LOCAL : KEY_VARIABLE, address };
}

/* Steps to the next piece of a variable, or the whole of it, that has a fixed place. */
static bool next_place(struct list *pieces, struct location *piece, struct index_key *key)
{
	while (location_next(pieces, piece)) {
		bool thread_local = piece->kind == LOCATION_THREAD;
		*key = key_of_place((uint64_t)piece->offset, thread_local, piece->piece_size);
		if (piece->base == BASE_NONE && (thread_local || piece->kind == LOCATION_MEMORY))
			return true;
	}
	return false;
}

static void index_variable(struct debug_info *info, const struct die *die, uint64_t scope)
{
	struct list pieces = location_pieces(die, DW_AT_location);
	struct index_key key;
	for (struct location piece = { 0 }; next_place(&pieces, &piece, &key);)
		add_to_index(info, key, die);
	const struct attribute *symbol = die_attribute(die, DW_AT_linkage_name);
	if (!symbol && scope == EMPTY_HASH)
		symbol = die_attribute(die, DW_AT_name);
	if (die_attribute(die, DW_AT_declaration) && symbol && symbol->kind == ATTRIBUTE_TEXT)
		add_to_index(
			info,
			(struct index_key){ KEY_DECLARATION, hash_more(EMPTY_HASH, symbol->text) },
			die);
}

static uint64_t index_entry(struct adapter_visitor *visitor, const struct die *die, uint64_t scope)
{
	struct indexer *indexer = (struct indexer *)visitor;
	const struct attribute *name = die_attribute(die, DW_AT_name);
	if (die->tag == DW_TAG_subprogram) {
		add_ranges(&indexer->functions, die);
		if (scope == EMPTY_HASH && name && name->kind == ATTRIBUTE_TEXT)
			add_to_index(
				indexer->info,
				(struct index_key){ KEY_FUNCTION, hash_more(scope, name->text) },
				die);
		return 0; /* no name from outside reaches its types */
	}
	if (die->tag == DW_TAG_variable) {
		index_variable(indexer->info, die, scope);
		return 0;
	}
	/* A definition that stands apart from its declaration is outside the scope of its name. */
	if (!scope || !name || name->kind != ATTRIBUTE_TEXT ||
	    die_attribute(die, DW_AT_specification))
		return 0;
	uint64_t hash = hash_more(scope, name->text);
	if (die->tag != DW_TAG_namespace && !die_attribute(die, DW_AT_declaration))
		add_to_index(indexer->info, (struct index_key){ KEY_TYPE, hash }, die);
	return hash_more(hash, "::");
}

static void index_type_unit(struct debug_info *info, struct unit *unit)
{
	const struct die *type = unit->type_offset ? die_at(unit, unit->type_offset) : NULL;
	const char *name = die_qualified_name(type);
	if (type && name)
		add_to_index(info, (struct index_key){ KEY_TYPE, hash_more(EMPTY_HASH, name) },
			     type);
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
	if (TAKE_OR(unit->indexed, true))
		return;
	struct indexer indexer = { { is_indexed, index_entry }, info };
	adapter_scan(unit, &indexer.visitor, EMPTY_HASH);
	index_type_unit(info, unit);
	info->indexed_bytes += unit->end - unit->start;
	vec_sort(&indexer.functions, compare_ranges);
	unit->functions = arena_copy(info->search.arena, indexer.functions.items,
				     indexer.functions.count, sizeof(struct code_range));
	unit->function_count = unit->functions ? indexer.functions.count : 0;
	vec_free(&indexer.functions);
}

static bool index_another(struct debug_info *info)
{
	for (; info->next_file < info->files.count; info->next_file++, info->next_unit = 0) {
		struct debug_file *file = info->files.items[info->next_file];
		if (info->next_unit == file->units.count)
			continue;
		struct unit *unit = file->units.items[info->next_unit++];
		index_unit(info, file == info->main ? contents_of(info, unit) : unit);
		return true;
	}
	return false;
}

static struct die *look_up(struct debug_info *info, struct index_key key, enum debug_effort effort)
{
	if (!info)
		return NULL;
	const struct indexed *entry;
	while (!(entry = map_find(&info->index, &key)))
		if (info->indexed_bytes >> 20 >= effort || !index_another(info))
			return NULL;
	return die_at(entry->unit, entry->offset);
}

bool debug_info_omits(const char *symbol)
{
	return text_starts_with(symbol, "_ZT") || text_starts_with(symbol, "_ZG");
}

struct die *debug_info_variable_at(struct debug_info *info, uint64_t address, bool thread_local,
				   enum debug_effort effort)
{
	struct index_key key = key_of_place(address, thread_local, false);
	if (info && effort == DEBUG_THOROUGH && !map_find(&info->index, &key)) {
		size_t count;
		const struct address_hint *hints =
			address_hints_at(&info->hints, info->main, address, &count);
		for (size_t i = 0; i < count && !map_find(&info->index, &key); i++)
			index_unit(info, contents_of(info, hints[i].unit));
		/* Without a hint it most likely has no entry, as it came from a static library. */
		if (info->hints.cover_all_units)
			effort = DEBUG_MODEST;
	}
	return look_up(info, key, effort);
}

struct die *debug_info_piece_at(struct debug_info *info, uint64_t address, bool thread_local,
				uint64_t *piece_offset)
{
	struct index_key wanted = key_of_place(address, thread_local, true), key;
	struct die *variable = look_up(info, wanted, DEBUG_AT_HAND);
	struct list pieces = location_pieces(variable, DW_AT_location);
	for (struct location piece = { 0 }; next_place(&pieces, &piece, &key);) {
		if (key.kind == wanted.kind && key.value == wanted.value) {
			*piece_offset = piece.piece_offset;
			return variable;
		}
	}
	return NULL;
}

struct die *debug_info_declaration_of(struct debug_info *info, const char *symbol)
{
	return look_up(info, (struct index_key){ KEY_DECLARATION, hash_more(EMPTY_HASH, symbol) },
		       DEBUG_AT_HAND);
}

struct die *debug_info_type_named(struct debug_info *info, const char *name,
				  enum debug_effort effort)
{
	return look_up(info, (struct index_key){ KEY_TYPE, hash_more(EMPTY_HASH, name) }, effort);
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
		info ? range_at(info->units.items, info->units.count, address) : NULL;
	return range ? contents_of(info, range->unit) : NULL;
}

struct die *debug_info_function_at(struct debug_info *info, uint64_t address)
{
	struct unit *unit = debug_info_unit_at(info, address);
	if (!unit)
		return NULL;
	index_unit(info, unit);
	const struct code_range *range = range_at(unit->functions, unit->function_count, address);
	return range ? die_at(unit, range->offset) : NULL;
}

/* How many ranges start where the given one does, from it backwards. */
static size_t count_alike(const struct code_range *ranges, const struct code_range *last)
{
	return last ? (size_t)(last + 1 - ranges) -
			       SORTED_COUNT(i, (size_t)(last - ranges), ranges[i].lo < last->lo)
		    : 0;
}

size_t debug_info_functions_at(struct debug_info *info, uint64_t address, struct die **found,
			       size_t most)
{
	const struct code_range *units =
		info ? range_at(info->units.items, info->units.count, address) : NULL;
	if (!units)
		return 0;
	/* Other linkers overlap units only in copies of one inline function, and those are many. */
	size_t unit_count = info->by_gold ? count_alike(info->units.items, units) : 1, count = 0;
	for (size_t i = 0; i < unit_count && count < most; i++) {
		struct unit *unit = contents_of(info, (units - i)->unit);
		if (i && (units - i)->unit == (units - i + 1)->unit)
			continue;
		index_unit(info, unit);
		const struct code_range *last =
			range_at(unit->functions, unit->function_count, address);
		for (size_t j = 0; j < count_alike(unit->functions, last) && count < most; j++)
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
	return look_up(info, (struct index_key){ KEY_FUNCTION, hash_more(EMPTY_HASH, name) },
		       info && debug_info_is_system(info) ? DEBUG_AT_HAND : DEBUG_THOROUGH);
}

struct die *debug_info_scope_at(struct debug_info *info, uint64_t address)
{
	return scopes_innermost(debug_info_function_at(info, address), address);
}
