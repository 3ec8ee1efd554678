/* The table of sources. Outside collector/source, only tests include this. */
#pragma once

#include "collector/source/planner.h"

/* Each row stands for the `source_NAME` that NAME.c defines. */
#define SOURCE_TABLE(ROW)                                                                          \
	ROW(pebs)                                                                                  \
	ROW(ibs)                                                                                   \
	ROW(timer)                                                                                 \
	ROW(faults)                                                                                \
	ROW(watch)

#define DECLARE_SOURCE(name) extern const struct source source_##name;
SOURCE_TABLE(DECLARE_SOURCE)

/* Adds a slow timer that tells where the CPU time goes, if this CPU's code can be decoded. */
MUST_CHECK struct error *timer_add_account(struct planner *planner);
/* Adds minor faults in the role of first touches. */
MUST_CHECK struct error *faults_add_first_touch(struct planner *planner);
/* If the plan has every fault: the event that tells which of them found a page already mapped. */
MUST_CHECK struct error *faults_add_starts(struct planner *planner);
