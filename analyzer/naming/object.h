/* The things that samples are blamed on. See objects in schema/names.sql. */
#pragma once

#include "analyzer/naming/naming.h"
#include "analyzer/types/layout.h"

/* What is unknown is NULL or 0. */
struct object {
	const char *identity;
	int64_t id;
	const char *kind, *name, *module, *function, *file;
	int64_t line, size;
	int64_t blocks, bytes, frame_id;

	struct layout *layout;
	bool declared; /* else the type is inferred */
	double confidence;
	bool sure; /* it overrides what an instruction says */
	int64_t element_size, typed_bytes;

	/* The evidence for a heap site's type. */
	struct type *receiver;
	struct block_sizes {
		int64_t max, gcd;
	} sizes;
};

/* The object with the model's identity; a copy of the model if it is the first. */
struct object *object_intern(struct naming *naming, struct object model);
/* Gives it a type that the source states. `repeats` says that it is an array of these. */
void object_declare(struct naming *naming, struct object *object, struct type *type, bool repeats);
/* Gives it the type, and the place in the source, of a variable. */
void object_describe(struct naming *naming, struct object *object, const struct die *variable);
MUST_CHECK struct error *objects_store(struct naming *naming);
