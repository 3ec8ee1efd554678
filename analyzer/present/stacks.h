/* A report's samples as stacks: the callers, the accessing code, then the object and its field. */
#pragma once

#include "analyzer/query/report.h"

struct code_line {
	const char *function; /* "[module]" if it has no name */
	const char *file;     /* or NULL */
	int64_t line;	      /* or 0 */
};

/* One instruction. It stays in place for the whole walk. */
struct code {
	int64_t id;
	uint64_t ip;
	const char *module, *build_id; /* or NULL */
	VEC(struct code_line) lines;   /* the innermost inlined function first */
};

/* Text is NULL, and an id -1, where unknown. Equal stacks can come more than once. */
struct exported_stack {
	int64_t samples;
	double cost, variance, store_cost;
	int64_t object_id; /* or 0 */
	const char *host, *comm;
	int64_t pid, tid;
	const char *object, *field;	/* "[global] stats", "struct stats.hits" */
	VEC(const struct code *) codes; /* the sampled one first */
};

typedef struct error *stack_visitor(void *context, const struct exported_stack *stack);

/* Whether the capture has a call graph. Finding none reads every sample, once for a report. */
MUST_CHECK struct error *stacks_have_callers(struct report *report, bool *have);
/* Whether a call graph is read from only SPREAD_ROWS samples, so that the page stays quick. */
bool stacks_are_estimated(const struct report *report);
/* From the most costly down. */
/* Without `by_task`, a stack is of all threads, and has no host, comm, pid or tid. */
MUST_CHECK struct error *stacks_walk(struct report *report, bool by_task, stack_visitor *visit,
				     void *context);
