/* Whose an address is, for a survey. Unlike a sample, a question about it stores nothing. */
#pragma once

#include "collector/process/space.h"

enum {
	/* What is smaller is not worth measuring by itself. */
	LARGE_OWNER_BYTES = 512 << 10,
	NO_PART = -1,
};

/* A site, a mapping, or a large variable in a mapping. Neither pointer is set for nobody. */
struct owner_key {
	struct allocation_site *site;
	struct mapping *mapping;
	int64_t part; /* the variable's offset, or NO_PART */
};

struct owner {
	struct owner_key key;
	uint64_t start, end; /* of the block, mapping or variable */
	uint64_t base;	     /* from which its origin's offsets count */
	bool is_arena;
};

/* It lasts from one process to the next. */
struct owners {
	struct heap *heap;    /* may be NULL */
	struct map variables; /* the large ones, by module */
};

void owners_init(struct owners *owners, struct heap *heap);
void owners_clear(struct owners *owners);

/* As far as the records have been applied. */
MUST_CHECK struct error *owner_at(struct owners *owners, struct space *space, uint64_t address,
				  struct owner *owner);
/* Appends where large owners start and end, around [start, end). Blocks need `least_bytes`. */
MUST_CHECK struct error *owners_list_edges(struct owners *owners, struct space *space,
					   uint64_t start, uint64_t end, uint64_t least_bytes,
					   address_list *edges);

static inline bool owner_is_somebody(struct owner_key key)
{
	return key.site || key.mapping;
}

static inline bool owners_equal(struct owner_key a, struct owner_key b)
{
	return a.site == b.site && a.mapping == b.mapping && a.part == b.part;
}
