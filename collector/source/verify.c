/* Whether hardware sampling is really there: why it is absent, and whether it gives addresses. */
#include "collector/source/planner.h"
#include "collector/source/probe/probe.h"

#define USE_TIMER "use --source timer, which needs no PMU"

/* The machine as it is stands in the way. */
static void blame_machine(const struct cpu_identity *cpu, const char *cause,
			  struct obstacle *obstacle)
{
	if (cpu->virtual_machine)
		obstacle_set(obstacle, "virtual machine", cause,
			     "use a bare-metal machine, or --source timer");
	else
		obstacle_set(obstacle, "hardware", cause, USE_TIMER);
}

static void explain_no_pebs(const struct cpu_identity *cpu, struct obstacle *obstacle)
{
	if (cpu->vendor == CPU_AMD && pmu_exists("ibs_op"))
		obstacle_set(obstacle, "hardware", "this is an AMD processor, and PEBS is Intel's",
			     "use --source ibs");
	else if (cpu->vendor == CPU_AMD && cpu->virtual_machine)
		obstacle_set(
			obstacle, "virtual machine",
			"PEBS is Intel's, and this AMD virtual machine has no PMU for IBS either",
			USE_TIMER);
	else if (cpu->virtual_machine)
		blame_machine(cpu, "this virtual machine has no PMU with a mem-loads event",
			      obstacle);
	else
		blame_machine(
			cpu,
			"sysfs lists no mem-loads event: the CPU has none, or is newer than the kernel",
			obstacle);
}

static void explain_no_ibs(const struct cpu_identity *cpu, struct obstacle *obstacle)
{
	if (cpu->vendor == CPU_INTEL)
		obstacle_set(obstacle, "hardware", "this is an Intel processor, and IBS is AMD's",
			     "use --source pebs, or timer");
	else if (cpu->virtual_machine)
		blame_machine(cpu, "this virtual machine has no ibs_op PMU", obstacle);
	else
		blame_machine(
			cpu,
			"sysfs lists no ibs_op PMU: the CPU has no IBS, or the firmware turns it off",
			obstacle);
}

struct error *planner_absent(struct planner *planner, enum source_kind kind)
{
	const struct cpu_identity *cpu = &planner->facts.cpu;
	struct obstacle obstacle = { 0 };
	if (cpu->vendor == CPU_NOT_X86)
		obstacle_set(&obstacle, "hardware", "this is no x86-64 processor",
			     "use --source faults or --watch");
	else if (kind == SOURCE_PEBS)
		explain_no_pebs(cpu, &obstacle);
	else
		explain_no_ibs(cpu, &obstacle);
	planner->absent = true;
	return planner_fail(planner, &obstacle);
}

void verify_find_obstacle(const struct cpu_identity *cpu, uint64_t samples,
			  struct obstacle *obstacle)
{
	if (!samples)
		blame_machine(cpu, "the events open but deliver no samples", obstacle);
	else if (cpu->virtual_machine)
		blame_machine(cpu, "every sample's address is 0, since the hypervisor hides it",
			      obstacle);
	else
		blame_machine(cpu, "every sample's address is 0", obstacle);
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
	/* Every PEBS sample should have an address. Silence, or IBS ops without one, prove less. */
	bool proven = samples && plan->source == SOURCE_PEBS;
	/* What -e names may be rare on purpose, and is recorded whatever it gives. */
	if (planner->request->event_count)
		return proven ? notes_add(planner->notes, "in a short test, %s", obstacle.cause)
			      : NULL;
	bool filtered = !samples && planner->used_ldlat && planner->request->ldlat_cycles;
	if (proven || (planner->may_move_on && !filtered))
		return planner_fail(planner, &obstacle);
	return notes_add(planner->notes, "a short test gave no addresses: see `loadstone doctor`");
}
