/* Adds up facts and slice_facts in bounded memory, and writes them. A key may repeat. */
#pragma once

#include "analyzer/names/blame.h"

struct fact_sums {
	uint64_t samples, period;
	double latency;
};

struct fact {
	int64_t phase_id, access_id, instruction_id;
	struct blame blame;
	struct fact_sums sums;
	bool has_time;
	int64_t first_ns, last_ns;
};

struct ledger {
	struct naming *naming;
	struct map events, facts, slices;
};

struct ledger ledger_start(struct naming *naming);
/* Slices of events that were not added are ignored. */
MUST_CHECK struct error *ledger_add_event(struct ledger *ledger, int64_t id, int64_t slice_ns);
MUST_CHECK struct error *ledger_add_fact(struct ledger *ledger, const struct fact *fact);
/* Takes one sample out of the slices that will be added for `from`, and gives it to its own. */
MUST_CHECK struct error *ledger_move_sample(struct ledger *ledger, int64_t event_id,
					    const struct object *from, const struct fact *sample);
/* Only after the last ledger_move_sample. */
MUST_CHECK struct error *ledger_add_slice(struct ledger *ledger, int64_t event_id,
					  const struct object *object, int64_t index,
					  const struct fact_sums *sums);
MUST_CHECK struct error *ledger_finish(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);
