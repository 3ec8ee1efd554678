/*
 * The preloaded library's other job: under `loadstone try`, it applies a fix instead of reporting.
 * The exported functions then pass each call on through `next`, where the fixer has put its own.
 */
#pragma once

#include "collector/preload/fix/fix_plan.h"
#include "collector/preload/next.h"
#include "collector/preload/protocol.h"

struct fixer {
	struct fix_plan *plan; /* NULL unless the process is being tried */
	struct next real;      /* `next` as it was */
	bool has_heap;	       /* its functions are in `next` */
	pid_t pid;	       /* a vfork child has this memory too, but another pid */

	/* Copies from the plan, for the calls that are many. */
	enum fix_kind kind;
	bool applies, checks;
};
extern struct fixer fixer;

/* `setting` is the value of PLAN_VARIABLE. */
void fixer_start(const char *setting, enum heap_coverage coverage);
/*
 * Notes that the target turned up, and says whether to go on. A run that checks without the fix
 * does, to see where the pages lie by themselves.
 */
bool fixer_found(void);
/* Counts a block that has been fixed, unless it is NULL, and returns it. */
void *fixer_count(void *block, size_t size);

/* Timed runs do not count, as their threads would fight over the counter. */
#define FIXER_ADD(counter, amount)                                                                 \
	(fixer.checks ? (void)(fixer.plan->outcome.counter += (amount)) : (void)0)
