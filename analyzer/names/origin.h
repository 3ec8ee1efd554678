/* Which object each offset of an origin belongs to. See origins and spans in schema/. */
#pragma once

#include "analyzer/names/named_module.h"
#include "analyzer/names/object.h"
#include "base/vec.h"

/* Offsets lo <= x < hi belong to an object that starts at `base`. */
struct span {
	int64_t lo, hi, base;
	struct object *object;
};

enum {
	LARGE_BLOCK_BYTES = 64 << 10 /* from here on a block is a thing of its own, not a node */
};

/* The blocks of one allocation stack. */
struct stack_blocks {
	int64_t count, bytes, peak_bytes;
	struct block_sizes sizes;
	int64_t frame_id;
	/* What can tell them from the site's other blocks. Each may be NULL. */
	const struct named_instruction *call; /* the site's, as a line can have several */
	const struct stack_call *caller;      /* of a site whose function makes things for others */
};

struct origin_map {
	int64_t id;
	const struct origin_kind *kind; /* NULL for one that this version does not know */
	const char *scope;		/* tells its recording from any other */
	struct named_module *module;
	uint64_t text_offset;
	const char *name, *type_name; /* for a stack, the name is its thread's */
	int64_t tid;
	int64_t size;  /* of its largest region */
	int64_t top;   /* the offset of a stack's top */
	uint64_t base; /* the address of its lowest region */
	/* Its process's program, and what it has in common with the like memory of the others. */
	const char *program, *likeness;
	bool shared, is_stack;
	bool has_blocks;		     /* heap blocks, or named ranges */
	bool is_divided, is_divided_by_size; /* it has parts */
	struct stack_blocks blocks;
	struct object *site;	    /* of heap blocks */
	struct brood *brood;	    /* of those and of ranges, if they were sampled */
	struct object *main_object; /* see facts.c */
	uint64_t main_lead;
	VEC(struct span) spans; /* those that were asked for, in order */
};

MUST_CHECK struct error *origins_load(struct naming *naming);
/* The span around an offset, made on first use. It has no object if none is known. */
struct span origin_span_at(struct naming *naming, struct origin_map *origin, int64_t offset);
/* Once its brood has parts: gives each of them a span. */
void origin_divide(struct naming *naming, struct origin_map *origin);
const struct typing *origin_typing(const struct origin_map *origin, const struct span *span);
/* Gives an object the offsets of a span, which must lie within one that the origin has. */
void origin_assign(struct naming *naming, struct origin_map *origin, struct span span);
MUST_CHECK struct error *spans_store(struct naming *naming);

static inline struct span span_everywhere(struct object *object)
{
	return (struct span){ INT64_MIN, INT64_MAX, 0, object };
}

/* An object that is this origin, and the like memory of its program's other processes. */
struct object *origin_own_object(struct naming *naming, const struct origin_map *origin,
				 const char *kind, const char *name);
/* A mapped file, which is one object in every process. */
struct object *origin_file_object(struct naming *naming, const struct origin_map *origin);
