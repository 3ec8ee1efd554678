/*
 * A report's facts, read once and kept in memory, at 168 bytes each. The calls come in the order in
 * which they stand here, and fact_store_choose comes again for each filter.
 */
#pragma once

#include "analyzer/query/fact.h"
#include "schema/db.h"

struct fact_set {
	struct fact_list facts;
	/* Most queries ask for no thread, and start from these few sums over all of them. */
	struct fact_list taskless;
};

struct fact_store {
	struct map phases, accesses, texts;
	struct fact_set all, kept;
	struct fact_set *chosen; /* one of those two */
};

MUST_CHECK struct error *fact_store_open(struct db *db, struct fact_store **store);
/* Needs chosen_accesses. Until then, the only column of an access is its id. */
MUST_CHECK struct error *fact_store_describe_accesses(struct fact_store *store, struct db *db);
/* Weighs the facts that pass the filter. Needs filtered_facts and hidden_objects. */
MUST_CHECK struct error *fact_store_choose(struct fact_store *store, struct db *db,
					   bool is_filtered);
void fact_store_close(struct fact_store *store);
DEFINE_AUTO(struct fact_store, fact_store_close);

/* The shortest list from which these columns can be added up. NULL when memory ran out. */
const struct fact_list *fact_set_source(struct fact_set *set, uint64_t columns);
