#include "collector/preload/fix/site_match.h"

#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/plan_modules.h"
#include "collector/preload/loader.h"

enum {
	PAGE_BITS = 12,
	CODE_SLOTS = 1 << 12,
	CODE_PAGE_BITS = FIX_OFFSET_BITS + 8 - PAGE_BITS, /* with the module's number */
};

/* The plan's stacks that begin with the frames seen so far. */
struct candidates {
	const struct fix_stack *first, *end;
	size_t depth, size;
	uintptr_t caller; /* of the allocation function */
	uint64_t codes[FIX_STACK_DEPTH];
	bool matches;
};

/* Each holds the number of a page of code, and below it that of its fix_code, or 0 for none. */
static _Atomic uint64_t *code_pages;
/* Callers with which none of the plan's stacks begins. Most calls end at this. */
static _Atomic uintptr_t *strangers;
static _Atomic uint64_t code_generation = 1;

bool site_match_start(void)
{
	void *tables = system_zeros(unwind_table_bytes);
	unwind_start(tables);
	code_pages = system_zeros(CODE_SLOTS * sizeof(*code_pages));
	strangers = system_zeros(CODE_SLOTS * sizeof(*strangers));
	return tables && code_pages && strangers;
}

static COLD uint64_t learn_page(uintptr_t address, _Atomic uint64_t *slot)
{
	struct plan_module module;
	uint64_t word = address >> PAGE_BITS << CODE_PAGE_BITS;
	if (plan_module_at(address, &module))
		word |= fix_code(module.number, plan_module_offset(&module, address) %
							(UINT64_C(1) << FIX_OFFSET_BITS)) >>
			PAGE_BITS;
	atomic_store_explicit(slot, word, memory_order_relaxed);
	return word;
}

/* 0 outside the plan's modules. */
INLINE uint64_t code_of(uintptr_t address)
{
	uintptr_t page = address >> PAGE_BITS;
	_Atomic uint64_t *slot = &code_pages[(page ^ page >> PAGE_BITS) % CODE_SLOTS];
	uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
	if (UNLIKELY(word >> CODE_PAGE_BITS != page))
		word = learn_page(address, slot);
	uint64_t code_page = word % (1 << CODE_PAGE_BITS);
	return code_page ? code_page << PAGE_BITS | address % PAGE_BYTES : 0;
}

/* The first candidate whose next code is at least `code`. */
INLINE const struct fix_stack *first_from(const struct candidates *it, uint64_t code)
{
	const struct fix_stack *low = it->first, *high = it->end;
	/* Most sites have few stacks, so the ends usually settle it. */
	if (low == high || low->codes[it->depth] >= code)
		return low;
	if (high[-1].codes[it->depth] < code)
		return high;
	while (low < high) {
		const struct fix_stack *middle = low + (high - low) / 2;
		if (middle->codes[it->depth] < code)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

INLINE _Atomic uintptr_t *stranger_slot(uintptr_t address)
{
	return &strangers[(address ^ address >> PAGE_BITS) % CODE_SLOTS];
}

/* Returns whether the next frame is needed too. */
static bool narrow(void *context, uintptr_t address)
{
	struct candidates *it = context;
	uint64_t code = code_of(address);
	/* A capture keeps only the inner frame of a recursion. */
	for (size_t i = 0; i < it->depth; i++)
		if (it->codes[i] == code)
			return true;
	it->first = first_from(it, code);
	it->end = first_from(it, code + 1);
	if (!it->depth && it->first == it->end && address == it->caller)
		atomic_store_explicit(stranger_slot(address), address, memory_order_relaxed);
	it->codes[it->depth++] = code;
	for (;
	     it->first < it->end && (it->depth == FIX_STACK_DEPTH || !it->first->codes[it->depth]);
	     it->first++) {
		if (!it->first->size || it->first->size == it->size) {
			it->matches = !it->first->is_spared;
			return false;
		}
	}
	return it->first < it->end;
}

static COLD void forget_code(uint64_t generation)
{
	for (size_t i = 0; i < CODE_SLOTS; i++) {
		atomic_store_explicit(&code_pages[i], 0, memory_order_relaxed);
		atomic_store_explicit(&strangers[i], 0, memory_order_relaxed);
	}
	code_generation = generation;
}

__attribute__((noinline)) static bool match_stack(const struct entry_frame *entry, size_t size)
{
	uint64_t generation = loader_generation();
	if (UNLIKELY(code_generation != generation))
		forget_code(generation);
	struct candidates candidates; /* clearing all of it would take as long as the rest */
	candidates.first = fixer.plan->stacks;
	candidates.end = fixer.plan->stacks + fixer.plan->stack_count;
	candidates.depth = 0;
	candidates.size = size;
	candidates.matches = false;
	candidates.caller = entry->return_address;
	unwind_while(entry, generation, narrow, &candidates);
	return candidates.matches;
}

bool site_matches(const struct entry_frame *entry, size_t size)
{
	uintptr_t caller = entry->return_address;
	bool is_stranger =
		atomic_load_explicit(stranger_slot(caller), memory_order_relaxed) == caller;
	return !(is_stranger && code_generation == loader_generation()) && match_stack(entry, size);
}
