/* The DWARF of one binary. A unit is read when something in it is first asked for. */
#pragma once

#include "analyzer/names/dwarf/die.h"
#include "analyzer/names/dwarf/search.h"

struct debug_info;

/* From the file that search_debug_file found, or the binary itself. NULL if it has no DWARF. */
struct debug_info *debug_info_open(const struct search *search, struct elf_file *file);
/* That file, whose symbol table is the full one. It outlives `info`. */
struct elf_file *debug_info_symbols(const struct debug_info *info);
/* The DWARF in that file, without that of the files that it refers to. */
const struct debug_file *debug_info_main_file(const struct debug_info *info);
/* Whether it describes a standard or system library. */
bool debug_info_is_system(const struct debug_info *info);
void debug_info_close(struct debug_info *info);
/* A file that it refers to and that could not be found (dwz's, or a .dwo), or NULL. */
const char *debug_info_missing(const struct debug_info *info);

/* All of these take NULL for `info`. */
struct unit *debug_info_unit_at(struct debug_info *info, uint64_t address);
struct die *debug_info_function_at(struct debug_info *info, uint64_t address);
/* All that have code there, up to `most`: gold gives folded functions one address. */
size_t debug_info_functions_at(struct debug_info *info, uint64_t address, struct die **found,
			       size_t most);
/* Of a unit in which a function has been found: the one at that index, or NULL after the last. */
struct die *debug_info_nth_function(struct unit *unit, size_t index);
/*
 * Whether some unit defines a C function of that name, even if its code is gone. In a system
 * library, only the units whose code has been asked for count.
 */
bool debug_info_defines(struct debug_info *info, const char *name);
/* The innermost block, inlined call or function that covers the address. */
struct die *debug_info_scope_at(struct debug_info *info, uint64_t address);

/* How much DWARF may have been indexed before a search gives up, in MiB. */
enum debug_effort {
	DEBUG_AT_HAND = 0,
	DEBUG_GLANCE = 1,
	DEBUG_MODEST = 32, /* about a second's work */
	DEBUG_THOROUGH = INT32_MAX,
};

/* Virtual tables and guards have no entries, and looking for them would read every unit. */
bool debug_info_omits(const char *symbol);
/* The variable that starts at an address, or at an offset in the thread-local block. */
struct die *debug_info_variable_at(struct debug_info *info, uint64_t address, bool thread_local,
				   enum debug_effort effort);
/*
 * clang breaks a static struct into one symbol for each member. This finds the variable that has
 * such a piece at an address, in a unit whose code has been asked for, and says where in the
 * variable the piece belongs.
 */
struct die *debug_info_piece_at(struct debug_info *info, uint64_t address, bool thread_local,
				uint64_t *piece_offset);
/* An extern declaration of a symbol, in a unit whose code has been asked for. */
struct die *debug_info_declaration_of(struct debug_info *info, const char *symbol);
/* The definition of a type, by its qualified name. */
struct die *debug_info_type_named(struct debug_info *info, const char *name,
				  enum debug_effort effort);
/* The same for a C++ class that a unit only declares, and that another module may define. */
struct die *debug_info_class_named(struct debug_info *info, const char *name);
