/* AMD's instruction-based sampling, whose driver accepts something different in each kernel. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/source/planner.h"
#include "collector/source/probe/probe.h"

enum {
	PERIOD_STEP = 16,
	LEAST_PERIOD = 144,
	LEAST_LDLAT_CYCLES = 128,
	MOST_LDLAT_CYCLES = 2048,
	BUSIEST_HZ = 10000, /* what the default period gives at the rate below */
	RETIRED_OPS_EVENT = 0xc1,
};

#define BUSY_OPS_HZ UINT64_C(6000000000)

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
	uint64_t steps = planner_prime_period(BUSY_OPS_HZ / PERIOD_STEP,
					      planner_affordable_hz(planner, BUSIEST_HZ, 1));
	TRY(planner_set_rate(planner, event, steps * PERIOD_STEP));
	uint64_t period = MAX(align_down(attr->sample_period, PERIOD_STEP), LEAST_PERIOD);
	if (attr->freq || period == attr->sample_period)
		return NULL;
	uint64_t asked = TAKE_OR(attr->sample_period, period);
	return notes_add(planner->notes,
			 "an IBS period is a multiple of %d from %d up: using %" PRIu64
			 ", not %" PRIu64,
			 PERIOD_STEP, LEAST_PERIOD, period, asked);
}

/* From the newest kernel's way to the oldest. Each refuses those before its own with EINVAL. */
static struct error *settle_scope(struct planner *planner, const struct pmu *pmu,
				  struct event *event)
{
	if (planner_try(planner, event) != EINVAL)
		return NULL;
	if (pmu_has(pmu, "format", "swfilt")) {
		TRY(pmu_set(pmu, "swfilt", 1, &event->attr));
		if (planner_try(planner, event) != EINVAL)
			return NULL;
		TRY(pmu_set(pmu, "swfilt", 0, &event->attr));
	}
	event->attr.exclude_user = event->attr.exclude_kernel = 0;
	TRY(notes_add(planner->notes,
		      "this kernel's IBS has no user-mode filter, so samples include kernel mode"));
	if (planner_try(planner, event) != EINVAL)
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
	event->source = SOURCE_IBS;
	event->attr.precise_ip = 0;
	event->attr.exclude_hv = 0; /* it means nothing on x86, and the driver may refuse it */
	event->attr.sample_type |= IBS_FIELDS;
	planner_ask_context(planner, event, false);
	TRY(check_filters(planner, pmu, event));
	TRY(set_period(planner, event));
	TRY(settle_scope(planner, pmu, event));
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
	if (!pmu_exists("ibs_op"))
		return planner_absent(planner, SOURCE_IBS);
	struct pmu pmu;
	TRY(pmu_read("ibs_op", &planner->plan->cpus, &pmu));
	event->attr.type = pmu.type;
	event->attr.config = 0;
	if (count_ops && pmu_has(&pmu, "format", "cnt_ctl"))
		TRY(pmu_set(&pmu, "cnt_ctl", 1, &event->attr));
	return add_on(planner, &pmu, event);
}

/* Precise cycles and retired ops are other names for IBS. */
static struct error *add_ibs(struct planner *planner, const struct pmu *pmu, struct event *event)
{
	if (pmu && text_equal(pmu->name, "ibs_op"))
		return add_on(planner, pmu, event);
	return add_plain(planner, event, event->attr.config == RETIRED_OPS_EVENT);
}

/* Counting ops rather than cycles gives every access the same chance. */
static struct error *plan_ibs(struct planner *planner)
{
	struct event event = planner_event(planner, 0, 0, "ibs_op/cnt_ctl=1/");
	return add_plain(planner, &event, true);
}

const struct source source_ibs = {
	.kind = SOURCE_IBS,
	.title = "IBS",
	.hardware = true,
	.probe_period = 61 * PERIOD_STEP,
	.plan = plan_ibs,
	.add = add_ibs,
};
