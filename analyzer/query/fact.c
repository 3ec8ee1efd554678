#include "analyzer/query/fact.h"

#include "base/number.h"

const struct fact_column_kind fact_columns[FACT_COLUMN_COUNT] = {
	[FACT_PHASE_ID] = { "phase_id" },
	[FACT_TASK_ID] = { "task_id" },
	[FACT_SPACE_ID] = { "space_id" },
	[FACT_PROGRAM_ID] = { "program_id" },
	[FACT_ACCESS_ID] = { "access_id" },
	[FACT_RECORDING_ID] = { "recording_id" },
	[FACT_EVENT_ID] = { "event_id" },
	[FACT_OP] = { "op", FACT_TEXT_KEY },
	[FACT_LEVEL] = { "level", FACT_TEXT_KEY },
	[FACT_IS_CACHED] = { "is_cached" },
	[FACT_HITM] = { "hitm" },
	[FACT_TLB_MISS] = { "tlb_miss" },
	[FACT_LOCKED] = { "locked" },
	[FACT_ADDR_QUALITY] = { "addr_quality", FACT_TEXT_KEY },
	[FACT_CPU_NODE] = { "cpu_node" },
	[FACT_MEM_NODE] = { "mem_node" },
	[FACT_PLACED_NODE] = { "placed_node" },
	[FACT_NODE_GAP] = { "node_gap", FACT_TEXT_KEY },
	[FACT_REMOTE] = { "remote" },
	[FACT_PART] = { "part", FACT_TEXT_KEY },
	[FACT_PAGE_SIZE] = { "page_size" },
	[FACT_PLACES_PAGE] = { "places_page" },
	[FACT_COUNTS_EXACTLY] = { "counts_exactly" },
	[FACT_IS_STORE_EVENT] = { "is_store_event" },
	[FACT_INSTRUCTION_ID] = { "instruction_id" },
	[FACT_WRITES_BACK] = { "writes_back" },
	[FACT_OBJECT_ID] = { "object_id" },
	[FACT_TYPE_ID] = { "type_id" },
	[FACT_FIELD_ID] = { "field_id" },
	[FACT_SAMPLES] = { "samples", FACT_WHOLE_SUM },
	[FACT_PERIOD] = { "period", FACT_WHOLE_SUM },
	[FACT_LATENCY] = { "latency", FACT_REAL_SUM },
	[FACT_MIN_OFFSET] = { "min_offset", FACT_LEAST },
	[FACT_MAX_OFFSET] = { "max_offset", FACT_MOST },
	[FACT_STRIDE] = { "stride", FACT_SINGLE },
	[FACT_FIRST_NS] = { "first_ns", FACT_LEAST },
	[FACT_LAST_NS] = { "last_ns", FACT_MOST },
	[FACT_IS_HIDDEN] = { "is_hidden" },
	[FACT_COST] = { "cost", FACT_REAL_SUM },
	[FACT_VARIANCE] = { "variance", FACT_REAL_SUM },
	[FACT_STORE_COST] = { "store_cost", FACT_REAL_SUM },
	[FACT_RELATIVE_PERIOD] = { "relative_period", FACT_REAL_SUM },
	[FACT_EVEN_SAMPLES] = { "even_samples", FACT_REAL_SUM },
	[FACT_ONLY_OFFSET] = { "only_offset" },
};

struct column_list {
	int columns[FACT_COLUMN_COUNT];
	size_t count;
};

static void add_cell(union fact_cell *sum, union fact_cell cell, enum fact_rule rule)
{
	if (rule == FACT_REAL_SUM)
		sum->real += cell.real;
	else if (rule == FACT_MOST)
		sum->integer = MAX(sum->integer, cell.integer);
	else if (rule == FACT_WHOLE_SUM &&
		 __builtin_add_overflow(sum->integer, cell.integer, &sum->integer))
		sum->integer = INT64_MAX;
	else if (rule == FACT_LEAST)
		sum->integer = fact_least(sum->integer, cell.integer);
}

/* Always a key, so that a query can test a sum for a cost, a latency or an offset. */
static int64_t what_it_has(const struct loaded_fact *fact)
{
	return (FACT_CELL(fact, FACT_PERIOD).integer > 0) +
	       2 * (FACT_CELL(fact, FACT_LATENCY).real > 0) +
	       4 * (FACT_CELL(fact, FACT_MIN_OFFSET).integer != FACT_UNKNOWN);
}

/* Finds the sum that has a key. With base/map.h, a report of many facts takes a fifth longer. */
struct sum_index {
	VEC(int64_t) keys; /* `width` words for each sum */
	size_t width;
	uint32_t *slots;   /* a sum's position plus 1, or 0 */
	size_t slot_count; /* a power of two */
};

static void index_clear(struct sum_index *index)
{
	vec_free(&index->keys);
	free(index->slots);
}

/* memcmp's wide loads would wait for the key's words, which were only just stored. */
static bool has_key(const struct sum_index *index, size_t position, const int64_t *key)
{
	const int64_t *stored = &index->keys.items[position * index->width];
	for (size_t i = 0; i < index->width; i++)
		if (stored[i] != key[i])
			return false;
	return true;
}

/* The slot that has the key, or else the empty one where it belongs. */
static uint32_t *find_slot(const struct sum_index *index, const int64_t *key)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
	uint64_t hash = 0;
	for (size_t i = 0; i < index->width; i++)
		hash = (hash ^ hash >> 32 ^ (uint64_t)key[i]) * golden_ratio;
	for (hash >>= 32;; hash++) {
		uint32_t *slot = &index->slots[hash & (index->slot_count - 1)];
		if (!*slot || has_key(index, *slot - 1, key))
			return slot;
	}
}

/* For one more than `count` sums. At least half of the slots stay empty. */
static bool make_room(struct sum_index *index, size_t count)
{
	if (!vec_reserve(&index->keys, (count + 1) * index->width))
		return false;
	if (2 * count < index->slot_count)
		return true;
	free(index->slots);
	index->slot_count = MAX(4 * index->slot_count, 256);
	index->slots = count < INT32_MAX / 4 ? calloc(index->slot_count, sizeof(uint32_t)) : NULL;
	for (size_t i = 0; index->slots && i < count; i++)
		*find_slot(index, &index->keys.items[i * index->width]) = (uint32_t)i + 1;
	return index->slots;
}

static void divide_columns(uint64_t columns, struct column_list *keys, struct column_list *amounts)
{
	if (columns & FACT_BIT(FACT_ONLY_OFFSET))
		columns |= FACT_BIT(FACT_MIN_OFFSET) | FACT_BIT(FACT_MAX_OFFSET);
	for (int column = 0; column < FACT_COLUMN_COUNT; column++) {
		enum fact_rule rule = fact_columns[column].rule;
		struct column_list *list =
			rule == FACT_KEY || rule == FACT_TEXT_KEY ? keys : amounts;
		if (columns & FACT_BIT(column))
			list->columns[list->count++] = column;
	}
}

bool fact_add_up(const struct fact_list *facts, uint64_t columns, bool chosen_only,
		 struct fact_list *sums)
{
	struct column_list keys = { 0 }, amounts = { 0 };
	divide_columns(columns, &keys, &amounts);
	CLEANUP(index_clear) struct sum_index index = { .width = keys.count + 1 };
	VEC_FOREACH(fact, &facts->rows) {
		if (chosen_only && !fact->access->is_chosen)
			continue;
		if (!make_room(&index, sums->rows.count))
			return false;
		/* The key is built where it stays if it is new. */
		int64_t *key = &index.keys.items[sums->rows.count * index.width];
		for (size_t i = 0; i < keys.count; i++)
			key[i] = fact_read(fact, keys.columns[i], chosen_only).integer;
		key[keys.count] = what_it_has(fact);
		uint32_t *slot = find_slot(&index, key);
		if (!*slot) {
			if (!vec_push(&sums->rows, *fact))
				return false;
			*slot = (uint32_t)sums->rows.count;
			continue;
		}
		struct loaded_fact *sum = &sums->rows.items[*slot - 1];
		for (size_t i = 0; i < amounts.count; i++) {
			int column = amounts.columns[i];
			add_cell(&FACT_CELL(sum, column), FACT_CELL(fact, column),
				 fact_columns[column].rule);
		}
	}
	return true;
}
