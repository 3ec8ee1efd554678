/*
 * The calling thread's stack, without frame pointers, locks or allocation. Each step's rule is
 * worked out once for the process, and a stack that recurs is recognised without being walked.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The frame of an exported function, which __builtin_frame_address makes it keep. */
struct entry_frame {
	uintptr_t caller_bp, return_address;
};
#define ENTRY_FRAME ((const struct entry_frame *)__builtin_frame_address(0))

/* `memory` is unwind_table_bytes of zeros, which are in use during every later call. */
extern const size_t unwind_table_bytes;
void unwind_start(void *memory);

/*
 * Writes up to STACK_DEPTH return addresses, innermost first, and returns their hash. A frame that
 * closely repeats another is left out. `generation` is the loader's. The walk ends after
 * `reach` substantial frames (frame_rule.h): wrappers and unoptimised code make deep stacks, but
 * not of those.
 */
uint64_t unwind(const struct entry_frame *entry, uint64_t generation, unsigned reach,
		uint64_t *addresses, size_t *count);
/* Starts to fetch what unwind_recognise will need. */
void unwind_prefetch(const struct entry_frame *entry);
/* The hash that a recent walk gave this stack; else 0. */
uint64_t unwind_recognise(const struct entry_frame *entry, uint64_t generation);

/* Shows `visit` each return address outside this library, innermost first, until it says false. */
typedef bool unwind_visitor(void *context, uintptr_t return_address);
void unwind_while(const struct entry_frame *entry, uint64_t generation, unwind_visitor *visit,
		  void *context);

static inline uint64_t unwind_mix(uint64_t hash, uint64_t value)
{
	return (hash << 23 | hash >> 41) + value * 0x9e3779b97f4a7c15;
}
