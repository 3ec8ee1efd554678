#include "analyzer/query/fact.h"

#include "base/cleanup.h"
#include "base/map.h"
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
	/* An entry is a key, and then the position of its sum. */
	size_t width = keys.count + 1;
	CLEANUP(map_clear)
	struct map positions = { .key_size = width * sizeof(int64_t),
				 .entry_size = (width + 1) * sizeof(int64_t) };
	VEC_FOREACH(fact, &facts->rows) {
		if (chosen_only && !fact->access->is_chosen)
			continue;
		int64_t key[FACT_COLUMN_COUNT + 1];
		for (size_t i = 0; i < keys.count; i++)
			key[i] = fact_read(fact, keys.columns[i], chosen_only).integer;
		key[keys.count] = what_it_has(fact);
		bool is_new;
		int64_t *entry = map_insert(&positions, key, &is_new);
		if (!entry || (is_new && !vec_push(&sums->rows, *fact)))
			return false;
		if (is_new) {
			entry[width] = (int64_t)sums->rows.count - 1;
			continue;
		}
		struct loaded_fact *sum = &sums->rows.items[entry[width]];
		for (size_t i = 0; i < amounts.count; i++) {
			int column = amounts.columns[i];
			add_cell(&FACT_CELL(sum, column), FACT_CELL(fact, column),
				 fact_columns[column].rule);
		}
	}
	return true;
}
