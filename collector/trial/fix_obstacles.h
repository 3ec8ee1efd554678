/* Why a fix cannot be tried here. A result without the fix would be a false "it does not help". */
#pragma once

#include "collector/preload/fix/fix_plan.h"

/* Of the resident memory. With less, a result understates what the fix can do. */
#define FIX_NEARLY_ALL 0.75

/* What the kernel confirms of the memory that a fix reached. */
struct fix_proof {
	bool is_known;
	double resident_bytes, good_bytes; /* the second are huge, or on the fix's nodes */
	const struct page_tally *pages;	   /* in the outcome */
};

/* Before any run. It also chooses the nodes to interleave over, unless the user has. */
MUST_CHECK struct error *fix_check_machine(struct fix *fix);
MUST_CHECK struct error *fix_check_program(const struct fix_target *target, const char *command);
/* After any run. */
MUST_CHECK struct error *fix_check_found(const struct fix_target *target,
					 const struct fix_outcome *outcome);
/* After the runs that check, without the fix and with it. */
MUST_CHECK struct error *fix_check_effect(const struct fix *fix, const struct fix_outcome *baseline,
					  const struct fix_outcome *outcome);
struct fix_proof fix_read_proof(const struct fix *fix, const struct fix_outcome *outcome);
