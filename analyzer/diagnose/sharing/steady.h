/*
 * False sharing from a handful of samples. A plain store retires at once, so amid other work the
 * timer seldom lands on it, too seldom to see the threads alternate. But if an instruction has
 * stored to one address whenever it was sampled, its thread keeps doing so while it runs that code,
 * and there are plenty of samples of that.
 */
#pragma once

#include "analyzer/diagnose/sharing/judge.h"

/* How many more pairs of threads may be looked up in the capture, which is slow. */
struct steady_budget {
	int for_verdicts, for_suspicions;
};

#define STEADY_BUDGET ((struct steady_budget){ 32, 8 })

/* Sets `is_steady`. False when memory ran out. */
bool steady_mark(struct touches *touches);
/* A second opinion on a line that has no verdict. */
MUST_CHECK struct error *steady_judge(struct db *db, struct touch *touches, size_t count,
				      struct steady_budget *budget, struct judgement *judgement);
