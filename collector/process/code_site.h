/* Which code lies at an address of a space: for samples, their callers and the heap's stacks. */
#pragma once

#include "collector/process/space.h"

/* The executable mapping at an address, by the records, or NULL. May change the mappings. */
MUST_CHECK struct error *code_site_mapping(struct space *space, uint64_t address, uint64_t time_ns,
					   struct mapping **mapping);
/* Whether the mapping's code was made at run time, and so is in no binary. */
bool code_site_is_generated(struct space *space, const struct mapping *mapping);
/* Fills in the module and offset of instruction->ip. `mapping` may be NULL. */
MUST_CHECK struct error *code_site_identify(struct space *space, const struct mapping *mapping,
					    uint64_t time_ns, struct instruction *instruction);
/* Stores an instruction that has been identified. */
MUST_CHECK struct error *code_site_store(struct spaces *all, const struct instruction *instruction,
					 uint32_t *id);
