#include "analyzer/names/dwarf/unit_index.h"

#include "analyzer/names/dwarf/adapter.h"
#include "analyzer/names/dwarf/code_ranges.h"
#include "analyzer/names/dwarf/location.h"

struct indexed {
	struct index_key key;
	struct unit *unit;
	uint64_t offset;
};

void unit_index_init(struct unit_index *index, struct arena *arena)
{
	*index = (struct unit_index){ arena, MAP_OF(struct indexed, key) };
}

void unit_index_clear(struct unit_index *index)
{
	map_clear(&index->entries);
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
	struct unit_index *index;
	code_ranges functions;
};

static bool is_indexed(uint16_t tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_variable || tag == DW_TAG_namespace ||
	       tag == DW_TAG_typedef || die_is_record(&(struct die){ .tag = tag });
}

static void add_to_index(struct unit_index *index, struct index_key key, const struct die *die)
{
	struct indexed *entry = map_insert(&index->entries, &key, NULL);
	if (arena_check(index->arena, entry) && !entry->unit)
		*entry = (struct indexed){ key, die->unit, die->offset };
}

struct index_key unit_index_name_key(enum index_kind kind, const char *name)
{
	return (struct index_key){ kind, hash_more(EMPTY_HASH, name) };
}

struct index_key unit_index_place_key(uint64_t address, bool thread_local, bool is_piece)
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
		*key = unit_index_place_key((uint64_t)piece->offset, thread_local,
					    piece->piece_size);
		if (piece->base == BASE_NONE && (thread_local || piece->kind == LOCATION_MEMORY))
			return true;
	}
	return false;
}

static void index_variable(struct unit_index *index, const struct die *die, uint64_t scope)
{
	struct list pieces = location_pieces(die, DW_AT_location);
	struct index_key key;
	for (struct location piece = { 0 }; next_place(&pieces, &piece, &key);)
		add_to_index(index, key, die);
	const struct attribute *symbol = die_attribute(die, DW_AT_linkage_name);
	if (!symbol && scope == EMPTY_HASH)
		symbol = die_attribute(die, DW_AT_name);
	if (die_attribute(die, DW_AT_declaration) && symbol && symbol->kind == ATTRIBUTE_TEXT)
		add_to_index(index, unit_index_name_key(KEY_DECLARATION, symbol->text), die);
}

static uint64_t index_entry(struct adapter_visitor *visitor, const struct die *die, uint64_t scope)
{
	struct indexer *indexer = (struct indexer *)visitor;
	const struct attribute *name = die_attribute(die, DW_AT_name);
	if (die->tag == DW_TAG_subprogram) {
		code_ranges_add(&indexer->functions, die);
		if (scope == EMPTY_HASH && name && name->kind == ATTRIBUTE_TEXT)
			add_to_index(indexer->index, unit_index_name_key(KEY_FUNCTION, name->text),
				     die);
		return 0; /* no name from outside reaches its types */
	}
	if (die->tag == DW_TAG_variable) {
		index_variable(indexer->index, die, scope);
		return 0;
	}
	/* A definition that stands apart from its declaration is outside the scope of its name. */
	if (!scope || !name || name->kind != ATTRIBUTE_TEXT ||
	    die_attribute(die, DW_AT_specification))
		return 0;
	uint64_t hash = hash_more(scope, name->text);
	if (die->tag != DW_TAG_namespace && !die_attribute(die, DW_AT_declaration))
		add_to_index(indexer->index, (struct index_key){ KEY_TYPE, hash }, die);
	return hash_more(hash, "::");
}

static void index_type_unit(struct unit_index *index, struct unit *unit)
{
	const struct die *type = unit->type_offset ? die_at(unit, unit->type_offset) : NULL;
	const char *name = die_qualified_name(type);
	if (type && name)
		add_to_index(index, unit_index_name_key(KEY_TYPE, name), type);
}

void unit_index_add(struct unit_index *index, struct unit *unit)
{
	if (TAKE_OR(unit->indexed, true))
		return;
	struct indexer indexer = { { is_indexed, index_entry }, index };
	adapter_scan(unit, &indexer.visitor, EMPTY_HASH);
	index_type_unit(index, unit);
	index->bytes += unit->end - unit->start;
	code_ranges_sort(&indexer.functions);
	unit->functions = arena_copy(index->arena, indexer.functions.items, indexer.functions.count,
				     sizeof(struct code_range));
	unit->function_count = unit->functions ? indexer.functions.count : 0;
	vec_free(&indexer.functions);
}

bool unit_index_has(const struct unit_index *index, struct index_key key)
{
	return map_find(&index->entries, &key);
}

struct die *unit_index_find(const struct unit_index *index, struct index_key key)
{
	const struct indexed *entry = map_find(&index->entries, &key);
	return entry ? die_at(entry->unit, entry->offset) : NULL;
}

struct die *unit_index_find_piece(const struct unit_index *index, uint64_t address,
				  bool thread_local, uint64_t *piece_offset)
{
	struct index_key wanted = unit_index_place_key(address, thread_local, true), key;
	struct die *variable = unit_index_find(index, wanted);
	struct list pieces = location_pieces(variable, DW_AT_location);
	for (struct location piece = { 0 }; next_place(&pieces, &piece, &key);) {
		if (key.kind == wanted.kind && key.value == wanted.value) {
			*piece_offset = piece.piece_offset;
			return variable;
		}
	}
	return NULL;
}
