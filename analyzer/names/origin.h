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

struct origin_map {
	int64_t id;
	const struct origin_kind *kind; /* NULL for one that this version does not know */
	const char *scope;		/* tells its recording from any other */
	struct named_module *module;
	uint64_t text_offset;
	const char *name, *type_name; /* for a stack, the name is its thread's */
	int64_t tid;
	int64_t size; /* of its largest region */
	int64_t top;  /* the offset of a stack's top */
	bool shared, is_stack;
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
MUST_CHECK struct error *spans_store(struct naming *naming);

static inline struct span span_everywhere(struct object *object)
{
	return (struct span){ INT64_MIN, INT64_MAX, 0, object };
}

/* An object that is this origin and no other. */
struct object *origin_own_object(struct naming *naming, const struct origin_map *origin,
				 const char *kind, const char *name);
/* A mapped file, which is one object in every process. */
struct object *origin_file_object(struct naming *naming, const struct origin_map *origin);
