#include "collector/preload/unwind.h"

#include <errno.h>

#include "collector/preload/cfi.h"
#include "collector/preload/protocol.h"

enum {
	RULE_SLOT_BITS = 15, /* with a tag of 32 bits, enough for any 47-bit address */
	RULE_SLOTS = 1 << RULE_SLOT_BITS,
	STEP_LIMIT = 2 * STACK_DEPTH,
	RECURSION_WINDOW = 4,
	LARGEST_FRAME_BYTES = 8 << 20,
};

union cached_rule {
	uint64_t word;
	struct {
		struct frame_rule rule;
		uint32_t tag;
	};
};

struct registers {
	uintptr_t ip, sp, bp;
};

struct extent {
	uintptr_t low, high;
};

static struct loaded_object tracker;
static _Atomic uint64_t rule_cache[RULE_SLOTS];
static _Atomic uint64_t rule_cache_generation = 1;

static THREAD_LOCAL struct {
	uint64_t generation;
	struct extent readable; /* the part of the current stack that is known to be there */
	uint64_t addresses[STACK_DEPTH];
	struct frame_rule rules[STACK_DEPTH]; /* of those addresses */
} last;

void unwind_start(void)
{
	loader_find_object((uintptr_t)unwind_start, &tracker);
}

/* After dlclose, other code may come to the same addresses. */
static COLD void forget_rules(uint64_t generation)
{
	if (atomic_load(&rule_cache_generation) != generation) {
		for (size_t i = 0; i < RULE_SLOTS; i++)
			if (atomic_load_explicit(&rule_cache[i], memory_order_relaxed))
				atomic_store_explicit(&rule_cache[i], 0, memory_order_relaxed);
		atomic_store(&rule_cache_generation, generation);
	}
	for (size_t i = 0; i < STACK_DEPTH; i++)
		last.addresses[i] = 0;
	last.generation = generation;
}

static COLD struct frame_rule learn_rule(uintptr_t ip, _Atomic uint64_t *slot)
{
	union cached_rule cached = { .tag = (uint32_t)(ip >> RULE_SLOT_BITS) };
	struct loaded_object object;
	/* Code outside any object is not remembered: one may be loaded there later. */
	if (!loader_find_object(ip - 1, &object))
		return cached.rule;
	cached.rule = cfi_find_rule(&object, ip);
	cached.rule.is_tracker = loader_object_holds(&tracker, ip);
	if (cached.tag == ip >> RULE_SLOT_BITS)
		atomic_store_explicit(slot, cached.word, memory_order_relaxed);
	return cached.rule;
}

INLINE struct frame_rule find_rule(uintptr_t ip)
{
	_Atomic uint64_t *slot = &rule_cache[(ip ^ (ip >> RULE_SLOT_BITS)) % RULE_SLOTS];
	union cached_rule cached = { atomic_load_explicit(slot, memory_order_relaxed) };
	return LIKELY(cached.tag == ip >> RULE_SLOT_BITS) ? cached.rule : learn_rule(ip, slot);
}

/* The kernel reads the signal set before it refuses the meaningless request. */
static bool is_readable(uintptr_t page)
{
	return system_call(SYS_rt_sigprocmask, -1, (long)page, 0, sizeof(uint64_t)) == -EINVAL;
}

/*
 * Hand-written code and coroutines can have wrong rules, so nothing is read unless every page from
 * the stack pointer up to it has been probed. Returns how far that holds, towards `wanted`.
 */
static COLD uintptr_t probe_stack(uintptr_t sp, uintptr_t high, uintptr_t wanted)
{
	if (wanted - sp > LARGEST_FRAME_BYTES)
		return high;
	struct extent known = last.readable;
	bool joined = sp >= known.low && sp <= known.high;
	while (high < wanted) {
		if (high >= known.low && high < known.high)
			high = known.high;
		else if (is_readable(high))
			high += PAGE_BYTES;
		else
			break;
	}
	last.readable = (struct extent){ joined ? known.low : sp & -PAGE_BYTES, high };
	return high;
}

/* Whether the words from `sp` up to `end` can be read. */
INLINE bool reaches(uintptr_t sp, uintptr_t end, uintptr_t *high)
{
	if (UNLIKELY(end > *high))
		*high = probe_stack(sp, *high, end);
	return end > sp && end <= *high && end % 8 == 0;
}

INLINE uintptr_t word_at(uintptr_t address)
{
	return *(const uintptr_t *)address;
}

INLINE bool step(struct registers *at, struct frame_rule rule, uintptr_t *high)
{
	uintptr_t offset = (uintptr_t)rule.offset_words * 8, cfa;
	if (LIKELY(rule.base == FRAME_SP)) {
		cfa = at->sp + offset;
	} else if (rule.base == FRAME_BP) {
		cfa = at->bp + offset;
	} else if (rule.base == FRAME_REALIGNED && at->bp >= at->sp + offset &&
		   reaches(at->sp, at->bp + 8, high)) {
		cfa = word_at(at->bp - offset);
		at->bp = word_at(at->bp);
	} else {
		return false;
	}
	uintptr_t bp_offset = (uintptr_t)rule.bp_words * 8;
	if (!reaches(at->sp, cfa, high) || bp_offset > cfa - at->sp)
		return false;
	if (bp_offset)
		at->bp = word_at(cfa - bp_offset);
	at->ip = word_at(cfa - 8);
	at->sp = cfa;
	return at->ip != 0;
}

/* Recursion would fill the stack, and make a new one of each path through a tree. */
INLINE bool repeats(uintptr_t ip, size_t count)
{
	for (size_t back = 1; back <= RECURSION_WINDOW && back <= count; back++)
		if (last.addresses[count - back] == ip)
			return true;
	return false;
}

INLINE uint64_t mix(uint64_t hash, uint64_t value)
{
	return (hash << 23 | hash >> 41) + value * 0x9e3779b97f4a7c15;
}

void unwind(const struct entry_frame *entry, uint64_t seed, struct call_stack *stack)
{
	uint64_t generation = loader_generation();
	if (UNLIKELY(generation != last.generation))
		forget_rules(generation);
	seed = mix(mix(0, seed), generation);

	struct registers at = { entry->return_address, (uintptr_t)(entry + 1), entry->caller_bp };
	bool on_known_stack = at.sp >= last.readable.low && at.sp < last.readable.high;
	uintptr_t high =
		on_known_stack ? last.readable.high : (at.sp + PAGE_BYTES - 1) & -PAGE_BYTES;
	uint64_t hash = seed;
	size_t count = 0;
	for (int steps = 0; steps < STEP_LIMIT; steps++) {
		struct frame_rule rule = last.rules[count];
		bool keep = true;
		if (last.addresses[count] != at.ip) {
			rule = find_rule(at.ip);
			keep = !rule.is_tracker && !repeats(at.ip, count);
			if (keep) {
				last.addresses[count] = at.ip;
				last.rules[count] = rule;
			} else if (rule.is_tracker) {
				/* One allocation function called another: start again outside. */
				count = 0;
				hash = seed;
			}
		}
		if (keep) {
			hash = mix(hash, at.ip);
			if (++count == STACK_DEPTH)
				break;
		}
		if (!step(&at, rule, &high))
			break;
	}
	*stack = (struct call_stack){ last.addresses, count, hash | 1 };
}
