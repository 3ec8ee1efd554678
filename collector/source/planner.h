/* The tools with which a source adds its events to a plan. */
#pragma once

#include "collector/source/plan.h"
#include "collector/source/pmu/pmu.h"

/*
 * The samples a second that default rates allow for a program that keeps all of its CPUs busy:
 * less than one collector has been measured to take from 256 rings.
 */
#define COLLECTOR_BUDGET_HZ UINT64_C(800000)
/* The same in bytes a second, for samples that hold a copy of the stack. */
#define COLLECTOR_BUDGET_BYTES (UINT64_C(1) << 30)
#define LOWEST_BUDGET_HZ UINT64_C(100) /* of one CPU */
/* The default rates of hardware events. The higher is what `perf mem` asks for. */
#define HIGHEST_DEFAULT_HZ UINT64_C(4000)
#define LOWEST_DEFAULT_HZ UINT64_C(1000)
/* The exact IP. Recent cores advertise 3, and then refuse it for loads. */
#define USUAL_PRECISION 2U
#define FIX_USE_TIMER "use --source timer, which needs no PMU"

struct planner {
	const struct plan_request *request;
	struct kernel_facts facts;
	struct plan *plan;
	struct notes *notes;
	bool may_move_on; /* auto has another source to try */
	bool absent;	  /* the source failed because this machine does not have it */
	bool used_ldlat;  /* some event has a latency threshold */
};

struct source_trial {
	char pmu[PMU_NAME_SIZE];
	char spelling[EVENT_NAME_BYTES]; /* as for -e */
};

/* What doctor tries for a source, one event at a time. Starts zeroed. */
struct source_trials {
	VEC(struct source_trial) list;
	int refusal; /* if the list is empty: the errno for the source's usual encoding, or 0 */
};

/* planner.c: building an event. */

/* Empties the plan. */
struct planner planner_start(const struct plan_request *request, struct notes *notes,
			     struct plan *plan);
/* A user-mode event on every CPU, with the fields that all events of a plan have. */
PRINTF_LIKE(4, 5)
struct event planner_event(const struct planner *planner, uint32_t type, uint64_t config,
			   const char *name_format, ...);
/*
 * Gives the event the rate that its terms or the request name. Else it gets `default_hz`, or if
 * that is 0 a sample for every event.
 */
MUST_CHECK struct error *planner_set_rate(struct planner *planner, struct event *event,
					  uint64_t default_hz);
/* Puts the event in frequency mode, whatever the request says. */
void planner_set_default_hz(const struct planner *planner, struct event *event, uint64_t hz);
/* The online CPUs that the program may use. */
struct id_set planner_target_cpus(const struct planner *planner);
/* The budget of each CPU that can deliver samples. */
uint64_t planner_cpu_budget_hz(const struct planner *planner);
/* The default rate of a hardware event, when others take `spent_hz` of that budget. */
uint64_t planner_hardware_hz(const struct planner *planner, uint64_t spent_hz);
/* Asks for at least this much of the user stack. */
void planner_ask_stack(struct event *event, uint32_t bytes);
/* Asks for the user registers, all or only the stack pointer, and for call chains under -g. */
void planner_ask_context(const struct planner *planner, struct event *event, bool all_registers);
/* These keep the obstacle in the plan, and return it as an error. */
MAKES_ERROR struct error *planner_fail(struct planner *planner, const struct obstacle *obstacle);
MAKES_ERROR struct error *planner_obstacle(struct planner *planner, const char *kind,
					   const char *cause, const char *fix);

/* negotiate.c: getting the kernel to accept it. */

/* The errno of a trial open without any field that could be dropped, or 0. */
int planner_try(const struct planner *planner, const struct event *event);
/* Whether the CPU has counters for two copies of the event. */
bool planner_fits_twice(const struct planner *planner, const struct event *event);
/* Drops, with a note, each field that the kernel refuses. Fails if it refuses the event itself. */
MUST_CHECK struct error *planner_negotiate(struct planner *planner, struct event *event);
/* The same, and adds the event to the plan. */
MUST_CHECK struct error *planner_add(struct planner *planner, struct event *event);

/* Several attempts to add events, of which one success is enough: the failures become notes. */
struct tolerance {
	struct planner *planner;
	bool succeeded;
	struct error *first_error;
	struct obstacle first_obstacle;
	struct notes failures;
};

struct tolerance planner_tolerate(struct planner *planner);
/* Consumes `outcome`, the result of adding `what`. Fails only when memory ran out. */
MUST_CHECK struct error *tolerance_take(struct tolerance *tolerance, const char *what,
					struct error *outcome);
/* The first failure, if nothing succeeded. */
MUST_CHECK struct error *tolerance_finish(struct tolerance *tolerance);
void tolerance_clear(struct tolerance *tolerance);

/* verify.c: whether the hardware is really there. */

/* Fails with the reason why this machine lacks a hardware source. */
MAKES_ERROR struct error *planner_absent(struct planner *planner, const struct source *source);
/* An obstacle that only another machine, or the timer, gets around. */
void verify_blame_machine(const struct cpu_identity *cpu, const char *cause,
			  struct obstacle *obstacle);
/* The obstacle of a source that only x86-64 has. */
void verify_blame_architecture(struct obstacle *obstacle);
/*
 * Samples a known pattern with each of the plan's events. Under auto it fails unless loads work on
 * every CPU of the program. Otherwise it fails only if no event can give addresses.
 */
MUST_CHECK struct error *verify_addresses(struct planner *planner);
/* Explains a probe that had `samples` and no address. */
void verify_find_obstacle(const struct cpu_identity *cpu, uint64_t samples,
			  struct obstacle *obstacle);

/* Adds the events of every -e. */
MUST_CHECK struct error *chosen_add_events(struct planner *planner);
