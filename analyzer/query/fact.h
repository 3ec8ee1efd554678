/* A fact, or a sum of facts, in memory, and its columns as SQL sees them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

/* Stands for NULL among integers, and sorts first as NULL does. */
#define FACT_UNKNOWN INT64_MIN

/* In the order of where they are kept: with the phase, with the access, or in the fact. */
enum fact_column {
	FACT_PHASE_ID,
	FACT_TASK_ID,
	FACT_SPACE_ID,
	FACT_PROGRAM_ID,

	FACT_ACCESS_ID,
	FACT_RECORDING_ID,
	FACT_EVENT_ID,
	FACT_OP,
	FACT_LEVEL,
	FACT_IS_CACHED,
	FACT_HITM,
	FACT_TLB_MISS,
	FACT_LOCKED,
	FACT_ADDR_QUALITY,
	FACT_CPU_NODE,
	FACT_MEM_NODE,
	FACT_PLACED_NODE,
	FACT_NODE_GAP,
	FACT_REMOTE,
	FACT_PART,
	FACT_PAGE_SIZE,
	FACT_PLACES_PAGE,
	FACT_COUNTS_EXACTLY,
	FACT_IS_STORE_EVENT,

	FACT_INSTRUCTION_ID,
	FACT_WRITES_BACK,
	FACT_OBJECT_ID,
	FACT_TYPE_ID,
	FACT_FIELD_ID,
	FACT_SAMPLES,
	FACT_PERIOD,
	FACT_LATENCY,
	FACT_MIN_OFFSET,
	FACT_MAX_OFFSET,
	FACT_STRIDE,
	FACT_FIRST_NS,
	FACT_LAST_NS,
	/* These depend on the metric and the filter. */
	FACT_IS_HIDDEN,
	FACT_COST,
	FACT_VARIANCE,
	FACT_STORE_COST,
	FACT_RELATIVE_PERIOD,
	FACT_EVEN_SAMPLES,

	FACT_ONLY_OFFSET, /* is worked out when it is read */
	FACT_COLUMN_COUNT,
};

enum {
	FACT_FIRST_OF_ACCESS = FACT_ACCESS_ID,
	FACT_FIRST_OWN = FACT_INSTRUCTION_ID,
};

/* A set of columns has a bit for each. */
#define FACT_BIT(column) (UINT64_C(1) << (column))

/* What becomes of a column when facts are added up. */
enum fact_rule {
	FACT_KEY,      /* only facts that agree in it are added */
	FACT_TEXT_KEY, /* the same; equal texts have one address */
	FACT_WHOLE_SUM,
	FACT_REAL_SUM,
	FACT_LEAST,
	FACT_MOST,
	FACT_SINGLE, /* it is true of one fact alone, so none are added */
};

extern const struct fact_column_kind {
	const char *name;
	enum fact_rule rule;
} fact_columns[FACT_COLUMN_COUNT];

union fact_cell {
	int64_t integer;
	double real;
	const char *text;
};

struct fact_phase {
	union fact_cell cells[FACT_FIRST_OF_ACCESS];
};

struct fact_access {
	union fact_cell cells[FACT_FIRST_OWN - FACT_FIRST_OF_ACCESS];
	bool is_chosen; /* it is in chosen_accesses, from which the factors come */
	double per_sample, per_period, per_latency, per_store, mean_period;
};

struct loaded_fact {
	const struct fact_phase *phase;
	const struct fact_access *access;
	union fact_cell cells[FACT_ONLY_OFFSET - FACT_FIRST_OWN];
};

struct fact_list {
	VEC(struct loaded_fact) rows;
};

#define FACT_CELL(fact, column) ((fact)->cells[(column) - (int)FACT_FIRST_OWN])

/* Like SQL's min(), it passes over what is unknown. MAX does so by itself. */
static inline int64_t fact_least(int64_t a, int64_t b)
{
	return a == FACT_UNKNOWN || (b != FACT_UNKNOWN && b < a) ? b : a;
}

/* With `hides`, a hidden fact has no object, type or field. */
static inline union fact_cell fact_read(const struct loaded_fact *fact, int column, bool hides)
{
	const union fact_cell unknown = { FACT_UNKNOWN };
	if (column < FACT_FIRST_OF_ACCESS)
		return fact->phase->cells[column];
	if (column < FACT_FIRST_OWN)
		return fact->access->cells[column - FACT_FIRST_OF_ACCESS];
	if (column == FACT_ONLY_OFFSET) {
		union fact_cell least = FACT_CELL(fact, FACT_MIN_OFFSET);
		return least.integer == FACT_CELL(fact, FACT_MAX_OFFSET).integer ? least : unknown;
	}
	bool is_name = column >= FACT_OBJECT_ID && column <= FACT_FIELD_ID;
	if (is_name && hides && FACT_CELL(fact, FACT_IS_HIDDEN).integer)
		return unknown;
	return FACT_CELL(fact, column);
}

/*
 * Adds up the facts that agree in the keys among `columns`, into the empty `sums`, in the order in
 * which they first come. Other columns of the sums mean nothing. With `chosen_only`, it leaves out
 * first touches and applies `hides`. False when memory ran out.
 */
bool fact_add_up(const struct fact_list *facts, uint64_t columns, bool chosen_only,
		 struct fact_list *sums);
