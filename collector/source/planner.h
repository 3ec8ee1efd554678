/* What a source is, and the tools with which it adds its events to a plan. */
#pragma once

#include "collector/source/kernel.h"
#include "collector/source/plan.h"

/* The samples a second that default rates allow for the whole machine. */
#define COLLECTOR_BUDGET_HZ UINT64_C(1000000)

struct planner {
	const struct plan_request *request;
	struct kernel_facts facts;
	struct plan *plan;
	struct notes *notes;
	struct obstacle obstacle; /* behind the last error, if its kind is set */
	int refusal;		  /* the kernel's errno behind the last error, or 0 */
};

/* To add a source, define one of these in a new file and list it in `sources`. */
struct source {
	enum source_kind kind;
	const char *title; /* for use in a sentence */
	bool automatic;	   /* auto tries these, in the order of the list */
	/* Adds the source's usual events. */
	struct error *(*plan)(struct planner *planner);
	/* Completes and adds an event that has its type, config, name and CPUs, as from -e. */
	struct error *(*add)(struct planner *planner, struct event *event);
};

extern const struct source source_timer, source_faults, source_watch;
/* Ends with NULL. */
extern const struct source *const sources[];

/* A user-mode event on every CPU, with the fields that all events of a plan have. */
PRINTF_LIKE(4, 5)
struct event planner_event(const struct planner *planner, uint32_t type, uint64_t config,
			   const char *name_format, ...);
/* Gives the event the rate that its terms or the request name, else `default_period`. */
MUST_CHECK struct error *planner_set_rate(struct planner *planner, struct event *event,
					  uint64_t default_period);
/* `wanted_hz`, lowered with a note if the kernel allows less. */
MUST_CHECK struct error *planner_limit_frequency(struct planner *planner, uint64_t *wanted_hz);
/* `wanted_hz`, or less on a machine where `events` on every CPU would exceed the budget. */
uint64_t planner_affordable_hz(const struct planner *planner, uint64_t wanted_hz, unsigned events);
/* Asks for the user registers, all or only the stack pointer, and for call chains under -g. */
void planner_ask_context(const struct planner *planner, struct event *event, bool all_registers);

/* The errno of a trial open without any field that could be dropped, or 0. */
int planner_try(const struct planner *planner, const struct event *event);
/* Drops, with a note, each field that the kernel refuses. Fails if it refuses the event itself. */
MUST_CHECK struct error *planner_negotiate(struct planner *planner, struct event *event);
/* The same, and adds the event to the plan. */
MUST_CHECK struct error *planner_add(struct planner *planner, struct event *event);
/* An error for an obstacle that no open reported. */
MAKES_ERROR struct error *planner_obstacle(struct planner *planner, const char *kind,
					   const char *cause, const char *fix);

/* Adds minor faults in the role of first touches. */
MUST_CHECK struct error *faults_add_first_touch(struct planner *planner);
