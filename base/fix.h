/*
 * What `loadstone try` changes, and in which memory. The analyzer reads a target from a capture,
 * and the preloaded library finds it again in a new run, wherever the code is loaded then.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/id_set.h"
#include "base/vec.h"

enum fix_kind {
	FIX_HUGE_PAGES,
	FIX_ALIGN,
	FIX_INTERLEAVE,
	FIX_BIND,
	FIX_KEEP_FREED,
	FIX_KINDS
};

enum {
	FIX_STACK_DEPTH = 32,
	FIX_MODULE_LIMIT = 255,
	FIX_GLOBAL_LIMIT = 64,
	FIX_BUILD_ID_DIGITS = 128,
	FIX_OFFSET_BITS = 33,
	FIX_HUGE_PAGE_BYTES = 2 << 20,
};

struct fix {
	enum fix_kind kind;
	struct id_set nodes; /* for FIX_BIND one; for FIX_INTERLEAVE none, unless the user chose */
};

/* One build of an executable or library. */
struct fix_build {
	char id[FIX_BUILD_ID_DIGITS + 1]; /* if it is empty, the next two stand in */
	int64_t size, mtime_ns;
};

struct fix_module {
	struct fix_build build;
	char *path;
};

/* The innermost calls of an allocation stack: enough to tell it from other objects' stacks. */
struct fix_stack {
	uint64_t codes[FIX_STACK_DEPTH]; /* see fix_code; zeros follow the last */
	uint64_t size;	/* it stands only for blocks of this size, unless that is 0 */
	bool is_spared; /* those blocks are another object's */
};

struct fix_global {
	uint32_t module;      /* counts from 1 */
	uint64_t text_offset; /* with `offset`, as for an image in schema/recording.sql */
	int64_t offset;
	uint64_t size;
};

/* Starts zeroed. */
struct fix_target {
	VEC(struct fix_module) modules;
	VEC(struct fix_module) programs; /* the recorded executables that had the object */
	VEC(struct fix_stack) stacks;	 /* in the order of fix_stack_compare */
	VEC(struct fix_global) globals;
};

/* A return address, as a module that counts from 1 and an offset in its file. */
static inline uint64_t fix_code(uint32_t module, uint64_t offset)
{
	return (uint64_t)module << FIX_OFFSET_BITS | offset;
}

static inline bool fix_build_equal(const struct fix_build *a, const struct fix_build *b)
{
	return strcmp(a->id, b->id) == 0 &&
	       (*a->id || (a->size == b->size && a->mtime_ns == b->mtime_ns));
}

static inline bool fix_equal(const struct fix *a, const struct fix *b)
{
	return a->kind == b->kind && memcmp(&a->nodes, &b->nodes, sizeof(a->nodes)) == 0;
}

static inline bool fix_places_nodes(enum fix_kind kind)
{
	return kind == FIX_INTERLEAVE || kind == FIX_BIND;
}

/* Whether it changes a block's pages, and not how the block is allocated. */
static inline bool fix_is_of_pages(enum fix_kind kind)
{
	return kind == FIX_HUGE_PAGES || fix_places_nodes(kind);
}

/* As --fix takes them. Ends with NULL. */
extern const char *const fix_kind_names[];

/* Fails with the code ENOENT if the kind is unknown. */
MUST_CHECK struct error *fix_parse(const char *text, struct fix *fix);
/* "bind=1". The caller's to free. */
char *fix_spell(const struct fix *fix);
/* For qsort: by the codes, and of equal ones, those with a size first. */
int fix_stack_compare(const void *left, const void *right);
void fix_target_clear(struct fix_target *target);
