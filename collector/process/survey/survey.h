/*
 * Looks now and then at where the recorded processes' memory lies, and where their threads may run
 * and get memory. A round takes the processes in turn. Nothing warns of an exit or a free, so one
 * is due soon after memory has grown; and the rounds are paced to cost 1% of one CPU.
 */
#pragma once

#include "collector/pages/node_watch.h"
#include "collector/process/tasks.h"

struct survey;

/* `heap` may be NULL. All arguments must outlive the survey. */
MUST_CHECK struct error *survey_create(struct tasks *tasks, struct heap *heap,
				       struct node_watch *nodes, struct survey **survey);
void survey_free(struct survey *survey);
/* For a recording that stays open for hours: it then costs a fifth. */
void survey_slow_down(struct survey *survey);

/* How the processes' resident memory has changed lately. */
struct memory_trend {
	uint64_t pages;		  /* that they have now */
	uint64_t changed_pages;	  /* all gains and losses so far */
	uint64_t latest_pages[2]; /* the part of that in each of the last readings */
};

/* Does a part of a round, if one is due. The records have been applied up to `applied_ns`. */
MUST_CHECK struct error *survey_poll(struct survey *survey, uint64_t applied_ns,
				     const struct memory_trend *trend);
/* Takes a last look at the processes that still run, and writes everything. */
MUST_CHECK struct error *survey_finish(struct survey *survey, uint64_t applied_ns);
