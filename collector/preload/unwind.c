#include "collector/preload/unwind.h"

#include "collector/preload/channel.h"
#include "collector/preload/rules.h"

enum {
	STEP_LIMIT = 2 * STACK_DEPTH,
	RECURSION_WINDOW = 4,
	LARGEST_STACK_BYTES = 8 << 20, /* that is walked */
	MEMO_BITS = 10,
	MEMO_WORDS = 68,
	MEMO_OFFSET_BITS = 17, /* leaves 47 for an address */
	MEMO_OFFSET_MASK = (1 << MEMO_OFFSET_BITS) - 1,
	WALKS_PER_MEMO = 4, /* frequent stacks then hold the places, and rare ones cost no writes */
};

/*
 * The words of a stack that a walk depended on. Where they are the same, so is its result. Threads
 * share these, each writer making `version` odd meanwhile, and nobody waits.
 */
struct memo {
	alignas(CACHE_LINE_BYTES) _Atomic uint32_t version;
	uint32_t count;
	const struct entry_frame *entry;
	uint64_t generation, hash;
	uint64_t
		words[MEMO_WORDS]; /* each value, and below it its distance in words from `entry` */
};

struct unwind_walk {
	uintptr_t ip, sp;
	const uintptr_t *bp;	    /* where its value is, read only when a rule needs it */
	uintptr_t readable_end;	    /* of the pages from `sp` up */
	volatile struct memo *memo; /* being written, or NULL */
};

struct extent {
	uintptr_t low, high;
};

struct unwind_tables {
	struct rule_tables rules;
	struct memo memos[1 << MEMO_BITS];
};

const size_t unwind_table_bytes = sizeof(struct unwind_tables);
static struct memo *memos;
/* The part of the current stack that is known to be there. */
static THREAD_LOCAL struct extent readable;
static THREAD_LOCAL unsigned walks;

void unwind_start(void *memory)
{
	struct unwind_tables *tables = memory;
	rules_start(&tables->rules);
	memos = tables->memos;
}

/*
 * Hand-written code and coroutines can have wrong rules, so nothing is read unless every page from
 * the stack pointer up to it has been probed. Returns how far that holds, towards `wanted`.
 */
static COLD uintptr_t probe_stack(uintptr_t sp, uintptr_t high, uintptr_t wanted)
{
	if (wanted - sp > LARGEST_STACK_BYTES || (channel.segment && !channel_enter()))
		return high;
	struct extent known = readable;
	while (high < wanted) {
		if (high >= known.low && high < known.high)
			high = known.high;
		else if (system_can_read(high))
			high += PAGE_BYTES;
		else
			break;
	}
	if (channel.segment)
		channel_exit();
	bool joins = sp >= known.low && sp <= known.high;
	readable = (struct extent){ joins ? known.low : sp & -PAGE_BYTES, high };
	return high;
}

INLINE uintptr_t readable_end(const struct entry_frame *entry)
{
	uintptr_t last = (uintptr_t)&entry->return_address;
	return last >= readable.low && last < readable.high ? readable.high
							    : (last | (PAGE_BYTES - 1)) + 1;
}

/* Whether the words from the stack pointer up to `end` can be read. */
INLINE bool reaches(struct unwind_walk *walk, uintptr_t end)
{
	if (UNLIKELY(end > walk->readable_end))
		walk->readable_end = probe_stack(walk->sp - 8, walk->readable_end, end);
	return end > walk->sp && end <= walk->readable_end;
}

INLINE uintptr_t read_word(struct unwind_walk *walk, const uintptr_t *word)
{
	volatile struct memo *memo = walk->memo;
	if (memo) {
		uintptr_t offset = (uintptr_t)word - (uintptr_t)memo->entry;
		if (memo->count < MEMO_WORDS && offset % 8 == 0 && offset / 8 <= MEMO_OFFSET_MASK &&
		    !(*word >> (64 - MEMO_OFFSET_BITS)))
			memo->words[memo->count++] = *word << MEMO_OFFSET_BITS | offset / 8;
		else
			memo->count = MEMO_WORDS + 1;
	}
	return *word;
}

INLINE bool step(struct unwind_walk *walk, struct frame_rule rule)
{
	uintptr_t offset = (uintptr_t)rule.offset_words * 8, cfa = walk->sp + offset;
	if (rule.base != FRAME_SP) {
		if (rule.base == FRAME_LAST)
			return false;
		uintptr_t bp = read_word(walk, walk->bp);
		if (rule.base == FRAME_BP) {
			cfa = bp + offset;
		} else {
			if (bp < walk->sp + offset || !reaches(walk, bp + 8))
				return false;
			cfa = read_word(walk, (const uintptr_t *)(bp - offset));
			walk->bp = (const uintptr_t *)bp;
		}
	}
	if (!reaches(walk, cfa) || cfa - walk->sp < 8 * ((uintptr_t)rule.bp_words ?: 1))
		return false;
	const uintptr_t *frame = (const uintptr_t *)cfa;
	walk->bp = rule.bp_words ? frame - rule.bp_words : walk->bp;
	walk->ip = read_word(walk, frame - 1);
	walk->sp = cfa;
	return walk->ip != 0;
}

/* Recursion would fill the stack, and make a new one of each path through a tree. */
INLINE bool repeats(uintptr_t ip, const uintptr_t *recent, size_t count)
{
	return ((recent[0] == ip) | (recent[1] == ip) | (recent[2] == ip) | (recent[3] == ip)) &&
	       count >= RECURSION_WINDOW;
}

INLINE uint64_t walk_stack(const struct entry_frame *entry, unsigned reach, struct memo *memo,
			   uint64_t *addresses, size_t *length)
{
	struct unwind_walk walk = { 0, (uintptr_t)(entry + 1), &entry->caller_bp,
				    readable_end(entry), memo };
	walk.ip = read_word(&walk, &entry->return_address);
	uint64_t hash = 0;
	uintptr_t recent[RECURSION_WINDOW] = { 0 }; /* `addresses` may not be in the cache yet */
	size_t count = 0, substantial = 0;
	for (int steps = 0; steps < STEP_LIMIT; steps++) {
		struct frame_rule rule = rules_find(walk.ip);
		if (UNLIKELY(rule.is_tracker)) {
			/* One allocation function called another: start again outside. */
			hash = count = substantial = 0;
		} else if (!repeats(walk.ip, recent, count)) {
			hash = unwind_mix(hash, walk.ip);
			recent[count % RECURSION_WINDOW] = walk.ip;
			addresses[count++] = walk.ip;
			substantial += rule.is_substantial;
		}
		if (count == STACK_DEPTH || substantial >= reach || !step(&walk, rule))
			break;
	}
	*length = count;
	return hash | 1;
}

void unwind_while(const struct entry_frame *entry, uint64_t generation, unwind_visitor *visit,
		  void *context)
{
	rules_refresh(generation);
	struct unwind_walk walk = { entry->return_address, (uintptr_t)(entry + 1),
				    &entry->caller_bp, readable_end(entry) };
	for (int steps = 0; steps < STEP_LIMIT; steps++) {
		struct frame_rule rule = rules_find(walk.ip);
		if (!(rule.is_tracker || visit(context, walk.ip)) || !step(&walk, rule))
			return;
	}
}

/* The depth of the stack tells most callers of one wrapper apart, and all threads. */
INLINE struct memo *memo_for(const struct entry_frame *entry)
{
	uint64_t key = unwind_mix(0, entry->return_address ^ (uintptr_t)entry << 16);
	return &memos[key >> (64 - MEMO_BITS)];
}

uint64_t unwind(const struct entry_frame *entry, uint64_t generation, unsigned reach,
		uint64_t *addresses, size_t *count)
{
	rules_refresh(generation);
	struct memo *memo = memo_for(entry);
	uint32_t version = atomic_load_explicit(&memo->version, memory_order_relaxed) & ~1u;
	if (++walks % WALKS_PER_MEMO ||
	    !atomic_compare_exchange_strong(&memo->version, &version, version + 1))
		return walk_stack(entry, reach, NULL, addresses, count);
	memo->count = 0;
	memo->entry = entry;
	memo->generation = generation;
	uint64_t hash = walk_stack(entry, reach, memo, addresses, count);
	memo->hash = hash;
	atomic_store_explicit(&memo->version, version + 2, memory_order_release);
	return hash;
}

void unwind_prefetch(const struct entry_frame *entry)
{
	const char *memo = (const char *)memo_for(entry);
	__builtin_prefetch(memo);
	__builtin_prefetch(memo + CACHE_LINE_BYTES);
}

uint64_t unwind_recognise(const struct entry_frame *entry, uint64_t generation)
{
	const volatile struct memo *memo = memo_for(entry);
	uint32_t version = memo->version, count = memo->count;
	if (version % 2 || memo->entry != entry || memo->generation != generation ||
	    count > MEMO_WORDS)
		return 0;
	const uintptr_t *stack = (const uintptr_t *)entry;
	size_t readable_words = (readable_end(entry) - (uintptr_t)entry) / 8;
	for (const volatile uint64_t *at = memo->words; at < memo->words + count; at++) {
		uint64_t word = *at, offset = word & MEMO_OFFSET_MASK;
		if (offset >= readable_words || stack[offset] != word >> MEMO_OFFSET_BITS)
			return 0;
	}
	uint64_t hash = memo->hash;
	return memo->version == version ? hash : 0;
}
