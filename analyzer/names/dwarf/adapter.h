/* All that is asked of libdwarf, in one form for its versions 20210528 and 0.3 to 2.x. */
#pragma once

#include "analyzer/names/dwarf/die.h"

/* Lists the file's units, with their roots. */
void adapter_open(struct debug_file *file);
void adapter_close(struct debug_file *file);
/* Sets `alternate`, and lets strings be read from it. */
void adapter_set_alternate(struct debug_file *file, struct debug_file *alternate);
void adapter_read_children(struct die *parent);

struct adapter_visitor {
	bool (*wants)(uint16_t tag);
	/* `die` lasts for the call and has no parent. Returns the `scope` for its children. */
	uint64_t (*visit)(struct adapter_visitor *visitor, const struct die *die, uint64_t scope);
};

/* Shows the wanted entries of a whole unit to the visitor, and keeps none. */
void adapter_scan(struct unit *unit, struct adapter_visitor *visitor, uint64_t scope);
