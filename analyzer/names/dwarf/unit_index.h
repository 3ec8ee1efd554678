/*
 * What some units define: variables by their address, and types and functions by their name. Where
 * several units have one key, the first that was added keeps it.
 */
#pragma once

#include "analyzer/names/dwarf/die.h"
#include "base/map.h"

enum index_kind {
	KEY_VARIABLE,
	KEY_THREAD_LOCAL,
	KEY_PIECE,
	KEY_THREAD_LOCAL_PIECE,
	KEY_DECLARATION,
	KEY_TYPE,
	KEY_FUNCTION,
};

struct index_key {
	uint64_t kind;
	uint64_t value; /* an address, or the hash of a name */
};

struct unit_index {
	struct arena *arena;
	struct map entries;
	uint64_t bytes; /* of the units that it has */
};

void unit_index_init(struct unit_index *index, struct arena *arena);
void unit_index_clear(struct unit_index *index);
/* Reads the unit, unless it has been read before, and also fills in its `functions`. */
void unit_index_add(struct unit_index *index, struct unit *unit);

/* For a declaration's symbol, a type's qualified name, or a C function's name. */
struct index_key unit_index_name_key(enum index_kind kind, const char *name);
/* For a variable, or a piece of one. */
struct index_key unit_index_place_key(uint64_t address, bool thread_local, bool is_piece);

bool unit_index_has(const struct unit_index *index, struct index_key key);
/* NULL if no unit so far has it. */
struct die *unit_index_find(const struct unit_index *index, struct index_key key);
/* The variable that has a piece at the address, and where in the variable that belongs. */
struct die *unit_index_find_piece(const struct unit_index *index, uint64_t address,
				  bool thread_local, uint64_t *piece_offset);
