/* AMD's instruction-based sampling, whose driver accepts something different in each kernel. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/source/kinds/kinds.h"
#include "collector/source/levels/ibs_registers.h"
#include "collector/source/probe/probe.h"

enum {
	/* The limits of the hardware's registers. */
	PERIOD_STEP = 16,
	LEAST_PERIOD = 144,
	LEAST_LDLAT_CYCLES = 128,
	MOST_LDLAT_CYCLES = 2048,

	/* The core's own events that the driver turns into IBS when they are precise. */
	CYCLES_EVENT = 0x76,
	RETIRED_OPS_EVENT = 0xc1,
};

#define IBS_FIELDS                                                                                 \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_SRC |                         \
	 PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_RAW)

static struct error *apply_ldlat_option(struct planner *planner, const struct pmu *pmu,
					struct event *event)
{
	uint64_t wanted = planner->request->ldlat_cycles;
	if (!wanted || !pmu_has(pmu, "format", "ldlat"))
		return NULL;
	planner->used_ldlat = true;
	if (wanted < LEAST_LDLAT_CYCLES)
		return notes_add(planner->notes,
				 "IBS has no threshold below %d cycles, so every access is kept",
				 LEAST_LDLAT_CYCLES);
	if (wanted > MOST_LDLAT_CYCLES)
		TRY(notes_add(planner->notes, "using the highest ldlat, %d cycles, not %" PRIu64,
			      MOST_LDLAT_CYCLES, wanted));
	return pmu_set(pmu, "ldlat", MIN(wanted, MOST_LDLAT_CYCLES), &event->attr);
}

static struct error *check_filters(struct planner *planner, const struct pmu *pmu,
				   struct event *event)
{
	uint64_t ldlat_cycles, l3_misses_only;
	TRY(pmu_get(pmu, "ldlat", &event->attr, &ldlat_cycles));
	if (!ldlat_cycles)
		TRY(apply_ldlat_option(planner, pmu, event));
	TRY(pmu_get(pmu, "ldlat", &event->attr, &ldlat_cycles));
	TRY(pmu_get(pmu, "l3missonly", &event->attr, &l3_misses_only));
	if (ldlat_cycles && (ldlat_cycles < LEAST_LDLAT_CYCLES || ldlat_cycles > MOST_LDLAT_CYCLES))
		return error_new("IBS takes an ldlat from %d to %d cycles", LEAST_LDLAT_CYCLES,
				 MOST_LDLAT_CYCLES);
	if (!ldlat_cycles && !l3_misses_only)
		return NULL;
	return notes_add(planner->notes, "IBS keeps only %s, so periods understate the work done",
			 ldlat_cycles ? "slow loads (on Zen 5, only those that miss L3)"
				      : "ops that miss L3");
}

static struct error *set_period(struct planner *planner, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	TRY(planner_set_rate(planner, event, planner_hardware_hz(planner, 0)));
	uint64_t period = MAX(align_down(attr->sample_period, PERIOD_STEP), LEAST_PERIOD);
	if (attr->freq || period == attr->sample_period)
		return NULL;
	uint64_t asked = TAKE_OR(attr->sample_period, period);
	return notes_add(planner->notes,
			 "an IBS period is a multiple of %d from %d up: using %" PRIu64
			 ", not %" PRIu64,
			 PERIOD_STEP, LEAST_PERIOD, period, asked);
}

/* The errno of a trial open. The rate depends on the scope, so the event has none yet. */
static int try_scope(const struct planner *planner, struct event event)
{
	planner_set_default_hz(planner, &event, LOWEST_DEFAULT_HZ);
	return planner_try(planner, &event);
}

/* From the newest kernel's way to the oldest. Each refuses those before its own with EINVAL. */
static struct error *settle_scope(struct planner *planner, const struct pmu *pmu,
				  struct event *event)
{
	if (try_scope(planner, *event) != EINVAL)
		return NULL;
	if (pmu_has(pmu, "format", "swfilt")) {
		TRY(pmu_set(pmu, "swfilt", 1, &event->attr));
		if (try_scope(planner, *event) != EINVAL)
			return NULL;
		TRY(pmu_set(pmu, "swfilt", 0, &event->attr));
	}
	if (event->attr.exclude_user || event->attr.exclude_kernel)
		TRY(notes_add(
			planner->notes,
			"this kernel's IBS has no user-mode filter, so samples include kernel mode"));
	event->attr.exclude_user = event->attr.exclude_kernel = 0;
	if (try_scope(planner, *event) != EINVAL)
		return NULL;
	planner->plan->cpu_wide_only = true;
	return notes_add(
		planner->notes,
		"this kernel has IBS only for whole CPUs; other processes' samples are dropped");
}

/* The registers double a sample's size, and only a kernel that decodes nothing needs them. */
static struct error *drop_needless_raw(struct planner *planner)
{
	struct plan *plan = planner->plan;
	struct event *event = &plan->events.items[plan->events.count - 1];
	struct probe_result result;
	TRY(probe_event(plan, event, (struct probe_options){ 0 }, &result));
	if (result.kernel_filled)
		event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_RAW;
	return NULL;
}

static struct error *add_on(struct planner *planner, const struct pmu *pmu, struct event *event)
{
	event->source = &source_ibs;
	event->takes_turns = true;
	event->attr.precise_ip = 0;
	event->attr.exclude_hv = 0; /* it means nothing on x86, and the driver may refuse it */
	event->attr.sample_type |= IBS_FIELDS;
	planner_ask_context(planner, event, false);
	TRY(check_filters(planner, pmu, event));
	TRY(settle_scope(planner, pmu, event));
	TRY(set_period(planner, event));
	struct error *error = planner_add(planner, event);
	struct obstacle obstacle = planner->plan->obstacle;
	/* Rights are checked first, so whether a task's own IBS would open cannot be known yet. */
	if (error && text_equal(obstacle.kind, "paranoid") && !planner->plan->cpu_wide_only &&
	    !event->attr.exclude_kernel) {
		error_free(error);
		size_t length = strlen(obstacle.fix);
		snprintf(obstacle.fix + length, sizeof(obstacle.fix) - length,
			 " (before Linux 6.2, IBS needs level 0)");
		return planner_fail(planner, &obstacle);
	}
	return error ?: drop_needless_raw(planner);
}

static struct error *add_plain(struct planner *planner, struct event *event, bool count_ops)
{
	if (!pmu_exists(source_ibs.pmu))
		return planner_absent(planner, &source_ibs);
	struct pmu pmu;
	TRY(pmu_read(source_ibs.pmu, &planner->plan->cpus, &pmu));
	event->attr.type = pmu.type;
	event->attr.config = 0;
	if (count_ops && pmu_has(&pmu, "format", "cnt_ctl"))
		TRY(pmu_set(&pmu, "cnt_ctl", 1, &event->attr));
	return add_on(planner, &pmu, event);
}

/* Precise cycles and retired ops are other names for IBS. */
static struct error *add_ibs(struct planner *planner, const struct pmu *pmu, struct event *event)
{
	if (pmu && text_equal(pmu->name, source_ibs.pmu))
		return add_on(planner, pmu, event);
	return add_plain(planner, event, event->attr.config == RETIRED_OPS_EVENT);
}

/* Counting ops rather than cycles gives every access the same chance. */
static struct error *plan_ibs(struct planner *planner)
{
	struct event event = planner_event(planner, 0, 0, "ibs_op/cnt_ctl=1/");
	return add_plain(planner, &event, true);
}

static void explain_no_ibs(const struct cpu_identity *cpu, struct obstacle *obstacle)
{
	if (cpu->vendor == CPU_NOT_X86)
		verify_blame_architecture(obstacle);
	else if (cpu->vendor == CPU_INTEL)
		obstacle_set(obstacle, "hardware", "this is an Intel processor, and IBS is AMD's",
			     "use --source pebs, or timer");
	else if (cpu->virtual_machine)
		verify_blame_machine(cpu, "this virtual machine has no ibs_op PMU", obstacle);
	else
		verify_blame_machine(
			cpu,
			"sysfs lists no ibs_op PMU: the CPU has no IBS, or the firmware turns it off",
			obstacle);
}

static bool is_forwarded(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return attr->type == PERF_TYPE_RAW &&
	       (attr->config == CYCLES_EVENT || attr->config == RETIRED_OPS_EVENT);
}

static bool recognise_ibs(struct event *event, const struct cpu_identity *cpu)
{
	return text_starts_with(event->name, "ibs_op/") ||
	       (cpu->vendor == CPU_AMD && event->attr.precise_ip && is_forwarded(&event->attr));
}

static void explain_ibs(struct event *event, const struct cpu_identity *cpu)
{
	event->quirks = cpu_has_erratum_1293(cpu) ? IBS_ERRATUM_1293 : 0;
	if (event->attr.sample_type & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_RAW))
		event->weight_kind = "miss latency";
}

/* IBS follows one op of any kind through the core. Its IP is that op's, unless marked invalid. */
static void decode_ibs(const struct event *event, const struct sample *sample,
		       struct decoded_sample *decoded)
{
	if (sample->raw)
		ibs_registers_decode(sample, event->quirks, decoded);
	decoded->ip_is_access |= !event->marks_exact_ips;
	/* Most hits in the shared L3 are "modified", also when this very core wrote the line. */
	if (decoded->level == LEVEL_L3)
		decoded->hitm = -1;
	decoded->not_memory = !decoded->addr;
}

const struct source source_ibs = {
	.name = "ibs",
	.title = "IBS",
	.pmu = "ibs_op",
	.traits = { .sees_writes = true },
	.rank = 4,
	.hardware = true,
	.probe_period = 61 * PERIOD_STEP,
	.plan = plan_ibs,
	.add = add_ibs,
	.explain_absence = explain_no_ibs,
	.recognise = recognise_ibs,
	.explain = explain_ibs,
	.dialect = DIALECT_IBS,
	.decode = decode_ibs,
};
