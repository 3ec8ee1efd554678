/* Whether hardware sampling is really there: why it is absent, and whether it gives addresses. */
#include "collector/source/planner.h"
#include "collector/source/probe/probe.h"

#include <assert.h>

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

struct error *verify_addresses(struct planner *planner)
{
	const struct plan *plan = planner->plan;
	uint64_t samples = 0;
	bool probed = false;
	VEC_FOREACH(event, &plan->events) {
		if (event->role != EVENT_SAMPLES)
			continue;
		struct probe_result result;
		TRY(probe_event(plan, event, (struct probe_options){ 0 }, &result));
		if (result.addresses)
			return NULL;
		probed |= result.cpu >= 0 && !result.obstacle.kind;
		samples += result.samples;
	}
	if (!probed)
		return NULL;
	struct obstacle obstacle = { 0 };
	verify_find_obstacle(&planner->facts.cpu, samples, &obstacle);
	/* No samples prove nothing, nor do samples of instructions that may be no accesses. */
	bool proven = samples && plan->source->always_has_address;
	/* What -e names may be rare on purpose, and is recorded whatever it gives. */
	if (planner->request->event_count)
		return proven ? notes_add(planner->notes, "in a short test, %s", obstacle.cause)
			      : NULL;
	bool filtered = !samples && planner->used_ldlat && planner->request->ldlat_cycles;
	if (proven || (planner->may_move_on && !filtered))
		return planner_fail(planner, &obstacle);
	return notes_add(planner->notes, "a short test gave no addresses: see `loadstone doctor`");
}
