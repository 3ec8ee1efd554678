/* The process's cache of unwind rules: a word for each, so threads share it without locks. */
#pragma once

#include "collector/preload/frame_rule.h"

enum {
	RULE_SLOT_BITS = 15, /* with a tag of 32 bits, enough for any 47-bit address */
	RULE_SLOTS = 1 << RULE_SLOT_BITS,
};

union cached_rule {
	uint64_t word;
	struct {
		struct frame_rule rule;
		uint32_t tag;
	};
};

extern _Atomic uint64_t *rules;

/* `table` is RULE_SLOTS words of zeros. */
void rules_start(void *table);
/* Empties the cache unless it is of this generation: after dlclose, other code may come. */
void rules_refresh(uint64_t generation);
struct frame_rule rules_learn(uintptr_t return_address, _Atomic uint64_t *slot);

INLINE struct frame_rule rules_find(uintptr_t return_address)
{
	uintptr_t tag = return_address >> RULE_SLOT_BITS;
	_Atomic uint64_t *slot = &rules[(return_address ^ tag) % RULE_SLOTS];
	union cached_rule cached = { atomic_load_explicit(slot, memory_order_relaxed) };
	return LIKELY(cached.tag == tag) ? cached.rule : rules_learn(return_address, slot);
}
