#include "collector/preload/rules.h"

_Atomic uint64_t *rules;
static _Atomic uint64_t rules_generation = 1;
static struct loaded_object tracker;

void rules_start(void *table)
{
	rules = table;
	loader_find_object((uintptr_t)rules_start, &tracker);
}

/* Several threads may do this at once. What they add meanwhile is of code that they are in. */
void rules_refresh(uint64_t generation)
{
	if (LIKELY(atomic_load(&rules_generation) >= generation))
		return;
	for (size_t i = 0; i < RULE_SLOTS; i++)
		if (atomic_load_explicit(&rules[i], memory_order_relaxed))
			atomic_store_explicit(&rules[i], 0, memory_order_relaxed);
	atomic_store(&rules_generation, generation);
}

COLD struct frame_rule rules_learn(uintptr_t return_address, _Atomic uint64_t *slot)
{
	uintptr_t tag = return_address >> RULE_SLOT_BITS;
	union cached_rule cached = { .tag = (uint32_t)tag };
	struct loaded_object object;
	/* Code outside any object is not remembered: one may be loaded there later. */
	if (!loader_find_object(return_address - 1, &object))
		return cached.rule;
	cached.rule = frame_rule_find(&object, return_address);
	cached.rule.is_tracker = loader_object_holds(&tracker, return_address);
	if (cached.tag == tag)
		atomic_store_explicit(slot, cached.word, memory_order_relaxed);
	return cached.rule;
}
