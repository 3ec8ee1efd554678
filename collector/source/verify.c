/* Whether hardware sampling is really there: why it is absent, and whether it gives addresses. */
#include "collector/source/planner.h"
#include "collector/source/probe/probe.h"

#include <assert.h>
#include <stdio.h>

#include "base/number.h"

enum {
	ENOUGH_STRAYS = 30 /* with none in the pattern, to call the addresses wrong */
};

void verify_blame_machine(const struct cpu_identity *cpu, const char *cause,
			  struct obstacle *obstacle)
{
	if (cpu->virtual_machine)
		obstacle_set(obstacle, "virtual machine", cause,
			     "use a bare-metal machine, or --source timer");
	else
		obstacle_set(obstacle, "hardware", cause, FIX_USE_TIMER);
}

void verify_blame_architecture(struct obstacle *obstacle)
{
	obstacle_set(obstacle, "hardware", "this is no x86-64 processor",
		     "use --source faults or --watch");
}

struct error *planner_absent(struct planner *planner, const struct source *source)
{
	assert(source->explain_absence);
	struct obstacle obstacle = { 0 };
	source->explain_absence(&planner->facts.cpu, &obstacle);
	planner->absent = true;
	return planner_fail(planner, &obstacle);
}

void verify_find_obstacle(const struct cpu_identity *cpu, uint64_t samples,
			  struct obstacle *obstacle)
{
	if (!samples)
		verify_blame_machine(cpu, "the events open but deliver no samples", obstacle);
	else if (cpu->virtual_machine)
		verify_blame_machine(cpu,
				     "every sample's address is 0, since the hypervisor hides it",
				     obstacle);
	else
		verify_blame_machine(cpu, "every sample's address is 0", obstacle);
}

/* What the probe made of one event. */
struct trial {
	struct obstacle obstacle; /* if its kind is set, the event gave nothing of use */
	bool proven;		  /* and a real program would fare no better */
	bool excused;		  /* the user's threshold may be beyond the pattern's latency */
};

static struct error *try_event(const struct planner *planner, struct event event,
			       struct trial *trial)
{
	const struct cpu_identity *cpu = &planner->facts.cpu;
	struct probe_result result;
	*trial = (struct trial){ 0 };
	/* At a low rate, the test would end before its first samples. */
	if (event.attr.freq)
		planner_set_default_hz(planner, &event, HIGHEST_DEFAULT_HZ);
	TRY(probe_event(planner->plan, &event, (struct probe_options){ 0 }, &result));
	if (result.cpu < 0 || result.obstacle.kind || result.expected_addresses)
		return NULL;
	if (result.stray_addresses >= ENOUGH_STRAYS)
		verify_blame_machine(cpu, "the samples' addresses are not those that were accessed",
				     &trial->obstacle);
	else if (!result.addresses)
		verify_find_obstacle(cpu, result.samples, &trial->obstacle);
	/* No samples prove nothing, nor do samples of instructions that may be no accesses. */
	trial->proven = trial->obstacle.kind && result.samples && event.source->always_has_address;
	trial->excused = !result.samples && planner->used_ldlat && planner->request->ldlat_cycles;
	return NULL;
}

/* Stores alone, or the loads of only one kind of core, would give a lopsided profile. */
static struct error *require_loads(struct planner *planner, const struct id_set *working,
				   struct obstacle obstacle)
{
	struct id_set target = planner_target_cpus(planner), missing = { 0 };
	ID_SET_FOREACH(cpu, &target)
		if (!id_set_has(working, cpu))
			id_set_add(&missing, cpu);
	if (!id_set_count(&missing))
		return NULL;
	AUTO_FREE char *list = id_set_format(&missing);
	TRY_ALLOC(list);
	if (!obstacle.kind)
		verify_blame_machine(&planner->facts.cpu, "sysfs lists no event for them",
				     &obstacle);
	struct obstacle whole = obstacle;
	snprintf(whole.cause, sizeof(whole.cause), "loads cannot be sampled%s%.40s: %.170s",
		 id_set_count(working) ? " on CPUs " : "", id_set_count(working) ? list : "",
		 obstacle.cause);
	return planner_fail(planner, &whole);
}

struct error *verify_addresses(struct planner *planner)
{
	const struct plan *plan = planner->plan;
	/* What -e names may be rare on purpose, and is recorded whatever it gives. */
	bool chosen = planner->request->event_count, all_proven = true;
	struct id_set working = { 0 };
	struct obstacle obstacle = plan->obstacle; /* of an event that did not open */
	struct trial trial = { 0 };
	VEC_FOREACH(event, &plan->events) {
		if (event->role != EVENT_SAMPLES || !event->source->hardware)
			continue;
		TRY(try_event(planner, *event, &trial));
		all_proven &= trial.proven;
		if (trial.obstacle.kind && (trial.proven || !chosen))
			TRY(notes_add(planner->notes, "in a short test of %s, %s", event->name,
				      trial.obstacle.cause));
		if (event->op == OP_STORE)
			continue;
		if (trial.obstacle.kind && !trial.excused)
			obstacle = trial.obstacle;
		else
			ID_SET_FOREACH(cpu, &event->cpus)
				id_set_add(&working, cpu);
	}
	if (all_proven && !chosen)
		return planner_fail(planner, &trial.obstacle);
	return planner->may_move_on ? require_loads(planner, &working, obstacle) : NULL;
}
