/* The cache lines that threads or processes fight over, and how far the capture can tell. */
#pragma once

#include "analyzer/diagnose/sharing/judge.h"

enum {
	MOST_SHARED_LINES = 1000 /* that are described, since naming each one takes queries */
};

struct shared_line {
	enum sharing_verdict verdict;
	const struct touch *touches; /* all on the line; those that count are `is_contended` */
	size_t touch_count;
	/* More than 1 if the line stands for an array's, which show it only when taken together. */
	int64_t lines;
	int64_t samples, hitm, handovers;
	int64_t turns, turns_on_one_cpu; /* samples that follow another thread's */
	bool has_hitm;			 /* the hardware tells */
	double cost, store_cost;	 /* estimated for the whole capture */
};

/* Starts zeroed. */
struct sharing {
	struct touches touches;
	VEC(struct shared_line) lines; /* the costliest first */
	int64_t suspects;	       /* lines with some cost and too little evidence */
	const char *certainty;	       /* static: why there can be no sharing, or NULL */
	const char *doubt;	       /* static: why there could be some unseen, or NULL */
};

/* Reads at most about `most_rows` samples, and none if the facts already settle the question. */
MUST_CHECK struct error *sharing_find(struct report *report, int64_t most_rows,
				      struct sharing *sharing);
void sharing_clear(struct sharing *sharing);
#define AUTO_SHARING CLEANUP(sharing_clear)

/* A line's part of the metric, and of the stores if the metric leaves those out (else 0). */
double sharing_share(const struct report *report, const struct shared_line *line);
double sharing_store_share(const struct report *report, const struct shared_line *line);
