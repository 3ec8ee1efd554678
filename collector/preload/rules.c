#include "collector/preload/rules.h"

struct rule_tables *rules;
static _Atomic uint64_t rules_generation = 1;
static struct loaded_object tracker;

void rules_start(struct rule_tables *tables)
{
	rules = tables;
	loader_find_object((uintptr_t)rules_start, &tracker);
}

static void empty(_Atomic uint64_t *slots, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (atomic_load_explicit(&slots[i], memory_order_relaxed))
			atomic_store_explicit(&slots[i], 0, memory_order_relaxed);
}

/* Several threads may do this at once. What they add meanwhile is of code that they are in. */
void rules_refresh(uint64_t generation)
{
	if (LIKELY(atomic_load(&rules_generation) >= generation))
		return;
	empty(rules->all, RULE_SLOTS);
	empty(rules->recent, RECENT_SLOTS);
	atomic_store(&rules_generation, generation);
}

/*
 * False for code outside any object, which is not remembered: one may be loaded there later. Not
 * COLD, or the whole CFI reader would be compiled for size, and take several times as long.
 */
static __attribute__((noinline)) bool learn(uintptr_t return_address, struct frame_rule *rule)
{
	struct loaded_object object;
	if (!loader_find_object(return_address - 1, &object))
		return false;
	*rule = frame_rule_find(&object, return_address);
	rule->is_tracker = loader_object_holds(&tracker, return_address);
	return true;
}

static void remember(_Atomic uint64_t *slot, uint64_t tag, uint64_t bits, unsigned rule_bits)
{
	if (!(tag >> (64 - rule_bits)) && !(bits >> rule_bits))
		atomic_store_explicit(slot, tag << rule_bits | bits, memory_order_relaxed);
}

__attribute__((noinline)) struct frame_rule rules_recall(uintptr_t return_address,
							 _Atomic uint64_t *recent)
{
	uintptr_t tag = return_address >> RULE_SLOT_BITS;
	/* Addresses that compete for a recent slot should not compete here too. */
	_Atomic uint64_t *slot =
		&rules->all[(return_address ^ (tag * 0x9e3779b97f4a7c15) >> 40) % RULE_SLOTS];
	uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
	union rule_bits found = { .bits = (uint32_t)word };
	if (word >> 32 != tag) {
		if (!learn(return_address, &found.rule))
			return (struct frame_rule){ FRAME_LAST };
		remember(slot, tag, found.bits, 32);
	}
	remember(recent, return_address >> RECENT_SLOT_BITS, found.bits, RECENT_RULE_BITS);
	return found.rule;
}
