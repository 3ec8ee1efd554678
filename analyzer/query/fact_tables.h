/*
 * The virtual tables chosen_facts, chosen_sums and capture_sums, which report.h describes.
 *
 * SQLite groups by sorting every row, which is slow for the facts of thousands of threads. But it
 * tells a virtual table which columns a query reads. So the tables of sums first add up, in a hash
 * table, all the facts that the query could not tell apart.
 */
#pragma once

#include "analyzer/query/fact_store.h"

/* They can be read for as long as the store lasts. */
MUST_CHECK struct error *fact_tables_register(struct db *db, struct fact_store *store);
