#include "analyzer/names/callers.h"

#include "analyzer/names/dwarf/lists.h"
#include "analyzer/names/flow/call_types.h"
#include "analyzer/names/flow/flow.h"
#include "base/number.h"
#include "base/sorted.h"

enum {
	/* These bound how many functions that have no samples are analysed. */
	MOST_CALLS = 16,
	MOST_LEVELS = 2,
	LARGEST_RANGE_BYTES = 64 << 20,
};

struct call_edge {
	uint64_t target, address;
};

typedef VEC(struct call_edge) call_edges;

/* Where the bytes would lead if they were a call or a jump, direct or through the GOT; else 0. */
static uint64_t target_of(struct elf_file *elf, const uint8_t *bytes, size_t size, uint64_t address)
{
	struct cursor code = cursor_over(bytes, size);
	uint8_t opcode = cursor_u8(&code);
	bool is_direct = opcode == 0xe8 || opcode == 0xe9;
	if (!is_direct && (opcode != 0xff || (cursor_u8(&code) - 0x15) & ~0x10))
		return 0;
	int32_t distance = (int32_t)cursor_u32(&code);
	uint64_t target = address + (uint64_t)(code.at - bytes) + (uint64_t)(int64_t)distance;
	return is_direct || elf_file_read_word(elf, target, &target) ? target : 0;
}

/* Looks at every byte, which is much faster than decoding. The flow weeds out false calls. */
static bool scan_range(struct elf_file *elf, uint64_t lo, uint64_t hi, call_edges *edges)
{
	size_t size = MIN(hi - lo, (uint64_t)LARGEST_RANGE_BYTES);
	AUTO_FREE uint8_t *bytes = malloc(size + 1);
	if (!bytes)
		return false;
	size = elf_file_read(elf, lo, bytes, size);
	for (size_t i = 0; i < size; i++) {
		struct call_edge edge = { target_of(elf, bytes + i, size - i, lo + i), lo + i };
		if (edge.target && !vec_push(edges, edge))
			return false;
	}
	return true;
}

static int compare_edges(const void *left, const void *right)
{
	const struct call_edge *a = left, *b = right;
	return COMPARE(a->target, b->target) ?: COMPARE(a->address, b->address);
}

/* LLVM merges within one unit, so the callers of what it removed are there too. */
static const struct unit_calls *calls_in(struct naming *naming, struct binary *binary,
					 uint64_t address)
{
	struct unit *unit = debug_info_unit_at(binary->debug, address);
	bool added;
	struct unit_calls *calls = naming_insert(naming, &binary->calls, &unit, &added);
	if (!calls || !added || !unit)
		return calls;
	AUTO_VEC call_edges edges = { 0 };
	for (struct list ranges = list_of_ranges(&unit->skeleton->root); list_next(&ranges);)
		arena_check(&naming->arena, scan_range(binary->elf, ranges.lo, ranges.hi, &edges));
	vec_sort(&edges, compare_edges);
	calls->edges = arena_copy(&naming->lasting, edges.items, edges.count, sizeof(*edges.items));
	calls->count = calls->edges ? edges.count : 0;
	return calls;
}

static const struct deduction *deduction_at(const struct binary *binary, uint64_t address)
{
	const struct deduction *deduction = flow_finding_at(binary->debug, binary->elf, address);
	return deduction && deduction->address == address ? deduction : NULL;
}

/* Those of a Rust function that takes or returns a struct. */
struct caller_list {
	const struct call_types *parameters;
	const struct call_edge *edges;
	size_t count;
};

static struct caller_list callers_of(struct naming *naming, struct binary *binary, uint64_t address)
{
	if (die_language(debug_info_function_at(binary->debug, address)) != DW_LANG_Rust)
		return (struct caller_list){ 0 };
	const struct deduction *entry = deduction_at(binary, address);
	const struct unit_calls *calls =
		entry && entry->parameters ? calls_in(naming, binary, address) : NULL;
	if (!calls || !calls->count)
		return (struct caller_list){ 0 };
	size_t first = SORTED_COUNT(i, calls->count, calls->edges[i].target < address);
	size_t end = SORTED_COUNT(i, calls->count, calls->edges[i].target <= address);
	return (struct caller_list){ entry->parameters, calls->edges + first, end - first };
}

/* Spread out, because neighbouring calls tend to come from one function. */
static uint64_t nth_call(const struct caller_list *callers, size_t n)
{
	return callers->edges[n * MAX(callers->count / MOST_CALLS, (size_t)1)].address;
}

static bool disagree(struct naming *naming, struct binary *binary, uint64_t address, int level)
{
	struct caller_list callers = callers_of(naming, binary, address);
	for (size_t i = 0; i < MIN(callers.count, (size_t)MOST_CALLS); i++) {
		uint64_t at = nth_call(&callers, i);
		const struct deduction *call = deduction_at(binary, at);
		if (!call || !call->arguments)
			continue;
		if (call_types_conflict(callers.parameters, call->arguments))
			return true;
		/* A merged function hands its data on to helpers that were merged too. */
		const struct elf_symbol *caller = binary_symbol_at(binary, ELF_FUNCTION, at);
		const struct deduction *start =
			caller ? deduction_at(binary, caller->address) : NULL;
		if (callers.count == 1 && level < MOST_LEVELS && start && start->parameters &&
		    call_types_overlap(callers.parameters, start->parameters) &&
		    disagree(naming, binary, caller->address, level + 1))
			return true;
	}
	return false;
}

bool callers_disagree(struct naming *naming, struct binary *binary, uint64_t address)
{
	return disagree(naming, binary, address, 0);
}

bool callers_leave_doubt(struct naming *naming, struct binary *binary, uint64_t address)
{
	const struct elf_symbol *symbol = binary_symbol_at(binary, ELF_FUNCTION, address);
	struct caller_list callers = callers_of(naming, binary, symbol ? symbol->address : 0);
	for (size_t i = 0; callers.count > 1 && i < MIN(callers.count, (size_t)MOST_CALLS); i++) {
		const struct deduction *call = deduction_at(binary, nth_call(&callers, i));
		if (call &&
		    (!call->arguments || !call_types_overlap(callers.parameters, call->arguments)))
			return true;
	}
	return false;
}
