/*
 * DWARF's tree of entries, read a list of siblings at a time as it is walked. An entry is one
 * object in memory however it is reached, and lives as long as the arena. Every function takes NULL
 * for an entry, and gives NULL, false or its fallback for what is missing or damaged.
 */
#pragma once

#include <dwarf.h>

#include "analyzer/names/dwarf/sections.h"
#include "base/map.h"

enum __attribute__((packed)) attribute_kind {
	ATTRIBUTE_NUMBER,
	ATTRIBUTE_TEXT,
	ATTRIBUTE_BYTES,
	ATTRIBUTE_ADDRESS,
	ATTRIBUTE_ADDRESS_INDEX,
	ATTRIBUTE_LIST_OFFSET,
	ATTRIBUTE_LIST_INDEX,
	ATTRIBUTE_IN_UNIT,	/* a reference, as an offset in the unit's own section */
	ATTRIBUTE_IN_FILE,	/* in .debug_info */
	ATTRIBUTE_IN_ALTERNATE, /* in the .debug_info of the file that dwz shares */
	ATTRIBUTE_SIGNATURE,	/* of a type unit */
};

struct attribute {
	uint16_t name;
	enum attribute_kind kind;
	uint32_t size; /* of bytes */
	union {
		uint64_t number;
		const char *text;
		const uint8_t *bytes;
	};
};

struct die {
	struct unit *unit;
	struct die *parent, *children;
	const struct attribute *attributes;
	uint64_t offset;
	uint32_t child_count;
	uint16_t tag;
	uint8_t attribute_count;
	bool children_read;
	bool twin_sought, has_twin; /* for wrapper.c */
	/* What the layers above have made of it: of a type, or of a function's code. */
	bool interpreted;
	void *meaning;
};

struct unit {
	struct debug_file *file;
	struct die root;
	uint64_t start, end;  /* in its section */
	uint64_t signature;   /* of a type unit, or what pairs a skeleton with its split unit */
	uint64_t type_offset; /* of a type unit's type; else 0 */
	uint16_t version, offset_size;
	bool in_types_section;
	struct unit *skeleton; /* the part in the binary: itself, unless it is split */
	struct unit *split;
	int64_t user_language; /* of a unit that refers to it, for those of dwz, which state none */
	struct line_table *lines;
	bool indexed;
	struct code_range *functions; /* sorted, once it is indexed */
	size_t function_count;
};

/* One file with DWARF: the binary or its debug file, dwz's shared file, or a .dwo. */
struct debug_file {
	struct arena *arena;
	struct debug_info *info;
	struct debug_sections sections;
	struct adapter *adapter;
	VEC(struct unit *) units; /* by offset: those of .debug_info, then of .debug_types */
	size_t info_unit_count;
	struct map signatures;
	struct map scopes; /* see scopes.c */
	struct debug_file *alternate;
};

/* Takes the sections, also on failure. NULL if they have no units. */
struct debug_file *debug_file_open(struct debug_info *info, struct debug_sections *sections);
void debug_file_close(struct debug_file *file);
/* The type unit or the split unit with that signature. */
struct unit *debug_file_unit(const struct debug_file *file, uint64_t signature);

struct die *die_at(struct unit *unit, uint64_t offset);
struct die *die_first_child(struct die *die);
struct die *die_next(struct die *die);
#define DIE_FOREACH(child, parent)                                                                 \
	for (struct die * (child) = die_first_child(parent); (child); (child) = die_next(child))

/* The entry's own. */
const struct attribute *die_attribute(const struct die *die, uint16_t name);
/* The entry that this one is an instance or the definition of. */
struct die *die_origin(const struct die *die);
/* The entry, or the nearest of its origins, that has the attribute. */
const struct die *die_with(const struct die *die, uint16_t name);

/* These look through origins. */
int64_t die_number(const struct die *die, uint16_t name, int64_t fallback);
const char *die_text(const struct die *die, uint16_t name);
struct die *die_follow(const struct die *die, uint16_t name);

static inline bool die_is(const struct die *die, uint16_t tag)
{
	return die && die->tag == tag;
}

static inline const char *die_name(const struct die *die)
{
	return die_text(die, DW_AT_name);
}

static inline struct die *die_type(const struct die *die)
{
	return die_follow(die, DW_AT_type);
}

/* A DW_LANG constant, or 0. */
int64_t die_language(const struct die *die);
/* "c", "c++", "rust", "go" or "fortran"; NULL for any other. */
const char *die_language_name(const struct die *die);
bool die_is_in_c(const struct die *die);

static inline bool die_is_record(const struct die *die)
{
	return die_is(die, DW_TAG_structure_type) || die_is(die, DW_TAG_class_type) ||
	       die_is(die, DW_TAG_union_type);
}

/* Whether it is the parameter through which a method has its object: `this` or `self`. */
bool die_is_self(const struct die *variable);
/* Whether the source declares the variable, rather than the compiler. */
bool die_is_from_source(const struct die *variable);
/* Itself, unless it is a block: then what holds it, such as a function or an inlined call. */
const struct die *die_outside_blocks(const struct die *scope);
/* The namespace, class or function in which it was declared; NULL at the top level. */
const struct die *die_scope(const struct die *die);
/* With its scopes, as in "ns::table::grow". */
const char *die_qualified_name(const struct die *die);
/* The name that its symbol would have once demangled. */
const char *die_function_name(const struct die *function);
