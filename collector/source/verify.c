/* Whether hardware sampling is really there: why it is absent, and whether it gives addresses. */
#include "collector/source/planner.h"
#include "collector/source/probe/probe.h"

#define USE_TIMER "use --source timer, which needs no PMU"

struct error *planner_absent(struct planner *planner, enum source_kind kind)
{
	const struct cpu_identity *cpu = &planner->facts.cpu;
	bool pebs = kind == SOURCE_PEBS;
	planner->absent = true;
	if (cpu->vendor == CPU_NOT_X86)
		return planner_obstacle(planner, "hardware", "this is no x86-64 processor",
					"use --source faults or --watch");
	if (pebs && cpu->vendor == CPU_AMD && pmu_exists("ibs_op"))
		return planner_obstacle(planner, "hardware",
					"this is an AMD processor, and PEBS is Intel's",
					"use --source ibs");
	if (!pebs && cpu->vendor == CPU_INTEL)
		return planner_obstacle(planner, "hardware",
					"this is an Intel processor, and IBS is AMD's",
					"use --source pebs, or timer");
	if (pebs && cpu->vendor == CPU_AMD)
		return planner_obstacle(
			planner, "hardware",
			cpu->virtual_machine
				? "PEBS is Intel's, and this AMD virtual machine has no PMU for IBS either"
				: "PEBS is Intel's, and this AMD processor has no PMU for IBS either",
			USE_TIMER);
	if (cpu->virtual_machine)
		return planner_obstacle(
			planner, "virtual machine",
			pebs ? "this virtual machine has no PMU with a mem-loads event"
			     : "this virtual machine has no ibs_op PMU",
			"use a bare-metal machine, or --source timer");
	return planner_obstacle(
		planner, "hardware",
		pebs ? "sysfs lists no mem-loads event, so the CPU has none or is newer than the kernel"
		     : "sysfs lists no ibs_op PMU, so the CPU has no IBS or the firmware turns it off",
		USE_TIMER);
}

void verify_find_obstacle(const struct cpu_identity *cpu, uint64_t samples,
			  struct obstacle *obstacle)
{
	obstacle_set(obstacle, cpu->virtual_machine ? "virtual machine" : "hardware",
		     !samples ? "the events open but deliver no samples"
		     : cpu->virtual_machine
			     ? "every sample's address is 0, since the hypervisor hides it"
			     : "every sample's address is 0",
		     cpu->virtual_machine ? "use a bare-metal machine, or --source timer"
					  : USE_TIMER);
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
