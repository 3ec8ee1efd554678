/* The location expressions that say "in this register" or "at this address", and no cleverer. */
#pragma once

#include "analyzer/names/dwarf/lists.h"

enum location_kind {
	LOCATION_UNKNOWN,
	LOCATION_VALUE,	 /* the variable's value is base + offset; in a register, the offset is 0 */
	LOCATION_MEMORY, /* it lies at base + offset */
	LOCATION_THREAD, /* it lies at `offset` in the module's thread-local block */
	LOCATION_IMPLICIT, /* it points `offset` bytes into `target`, a variable that has no address
			    */
};

/* A base is one of these, or a DWARF register number. */
enum {
	BASE_NONE = -1,
	BASE_FRAME = -2, /* the function's DW_AT_frame_base */
	BASE_CFA = -3,	 /* the stack pointer before the call */
};

struct location {
	enum location_kind kind;
	int base;
	int64_t offset;
	uint64_t target; /* the offset of an entry */
	/* Which bytes of the variable. The size is 0 for all of it. */
	uint64_t piece_offset, piece_size;
};

/* Steps to the next piece of the list's current expression. `location` starts zeroed. */
bool location_next(struct list *list, struct location *location);
/* An attribute that holds one expression, ready for location_next. Any other has no pieces. */
struct list location_pieces(const struct die *die, uint16_t name);
/* The whole of an attribute that holds one expression. */
struct location location_of(const struct die *die, uint16_t name);
