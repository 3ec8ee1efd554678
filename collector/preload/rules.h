/* The process's cache of unwind rules: a word for each, so threads share it without locks. */
#pragma once

#include "collector/preload/frame_rule.h"

enum {
	RULE_SLOT_BITS = 15, /* with a tag of 32 bits, enough for any 47-bit address */
	RULE_SLOTS = 1 << RULE_SLOT_BITS,
	RECENT_SLOT_BITS = 11,
	RECENT_SLOTS = 1 << RECENT_SLOT_BITS,
	RECENT_RULE_BITS = 28, /* likewise; a rule for a frame of 256 KiB or more does not fit */
};

union rule_bits {
	struct frame_rule rule;
	uint32_t bits;
};

/*
 * Each word holds a rule, and above it the tag: what the slot does not tell of the address. The
 * rules in use lie scattered in `all`, so the program's own work pushes them out of the CPU's cache
 * and TLB. In `recent` they lie close together.
 */
struct rule_tables {
	_Atomic uint64_t recent[RECENT_SLOTS], all[RULE_SLOTS];
};

extern struct rule_tables *rules;

/* `tables` is all zeros. */
void rules_start(struct rule_tables *tables);
/* Empties the cache unless it is of this generation: after dlclose, other code may come. */
void rules_refresh(uint64_t generation);
/* The slow half of rules_find. */
struct frame_rule rules_recall(uintptr_t return_address, _Atomic uint64_t *recent);

INLINE struct frame_rule rules_find(uintptr_t return_address)
{
	uintptr_t tag = return_address >> RECENT_SLOT_BITS;
	_Atomic uint64_t *slot = &rules->recent[(return_address ^ tag) % RECENT_SLOTS];
	uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
	if (UNLIKELY(word >> RECENT_RULE_BITS != tag))
		return rules_recall(return_address, slot);
	return (union rule_bits){ .bits = word % (1 << RECENT_RULE_BITS) }.rule;
}
