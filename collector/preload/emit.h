/* Writes each kind of event, or accounts for its loss. See protocol.h for their meaning. */
#pragma once

#include "collector/preload/channel.h"
#include "collector/preload/unwind.h"

/* One call of an allocation function. */
struct call {
	const struct entry_frame *entry; /* NULL if the call gets no site */
	enum allocator allocator;
	uint64_t entered; /* when it began; 0 if the clock was not read */
};

void emit_allocate(const struct call *call, const void *block, size_t size);
/* A call with `entered` set. It released `old` or returned `block`, or both. */
void emit_replace(const struct call *call, const void *old, const void *block, size_t size);
void emit_free(const void *block);

void emit_map(const struct call *call, const void *start, size_t size, enum mapped_kind kind);
void emit_unmap(uint64_t entered, const void *start, size_t size);
void emit_remap(const struct call *call, const void *old, size_t old_size, const void *start,
		size_t size);

void emit_name(const void *start, size_t size, const char *name, const char *type);
void emit_forget(const void *start, size_t size);
void emit_interest(int begins);
