/* Intel's precise events. Encodings come from sysfs, and what the CPU accepts from trial opens. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "collector/source/planner.h"

enum {
	DEFAULT_LDLAT_CYCLES = 30,
	LEAST_LDLAT_CYCLES = 3,
	BUSIEST_HZ = 10000, /* what the default period gives at the rates below */
	LEADER_PERIOD = INT32_MAX,
};

/*
 * Events a second on a very busy core. The hardware follows only one load at a time, so it counts
 * fewer the longer they must take.
 */
#define BUSY_ACCESSES_HZ UINT64_C(2000000000)
#define BUSY_LOAD_CYCLES_HZ UINT64_C(150000000)

#define PEBS_FIELDS                                                                                \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_SRC |                         \
	 PERF_SAMPLE_WEIGHT_STRUCT)

/* For the PMU's load-latency event, settles its threshold. For any other event it stays 0. */
static struct error *set_threshold(struct planner *planner, const struct pmu *pmu,
				   struct event *event, uint64_t *ldlat_cycles)
{
	struct perf_event_attr loads = { 0 };
	if (event->op == OP_STORE || !pmu_has(pmu, "events", "mem-loads"))
		return NULL;
	TRY(pmu_set_event(pmu, "mem-loads", &loads));
	if (loads.config != event->attr.config)
		return NULL;
	*ldlat_cycles = LEAST_LDLAT_CYCLES;
	if (!pmu_has(pmu, "format", "ldlat"))
		return NULL;
	uint64_t listed, spelled;
	TRY(pmu_get(pmu, "ldlat", &loads, &listed));
	TRY(pmu_get(pmu, "ldlat", &event->attr, &spelled));
	uint64_t wanted = spelled && spelled != listed ? spelled
						       : planner->request->ldlat_cycles ?: listed;
	planner->used_ldlat = true;
	if (wanted && wanted < LEAST_LDLAT_CYCLES)
		TRY(notes_add(planner->notes, "using the lowest ldlat, %d cycles, not %" PRIu64,
			      LEAST_LDLAT_CYCLES, wanted));
	*ldlat_cycles = MAX(wanted, LEAST_LDLAT_CYCLES);
	return pmu_set(pmu, "ldlat", *ldlat_cycles, &event->attr);
}

/* Lowers the precision and raises a short period, as little as makes the driver accept them. */
static struct error *settle_precision(struct planner *planner, struct event *event)
{
	static const uint64_t least_periods[] = { 1, 32, 128 };
	const struct perf_event_attr *asked = &event->attr;
	struct event trial = *event;
	int code = EINVAL;
	for (unsigned precise = asked->precise_ip; precise; precise--) {
		for (size_t i = 0; i < COUNT_OF(least_periods); i++) {
			if (i && (asked->freq || asked->sample_period >= least_periods[i]))
				continue;
			trial.attr.precise_ip = precise;
			trial.attr.sample_period = MAX(asked->sample_period, least_periods[i]);
			code = planner_try(planner, &trial);
			if (code != EINVAL && code != EOPNOTSUPP)
				goto settled;
		}
	}
settled:
	if (code)
		return NULL; /* negotiation meets the refusal again, and explains it */
	if (trial.attr.precise_ip < asked->precise_ip)
		TRY(notes_add(planner->notes, "%s: this CPU gives precision %d, not %d%s",
			      event->name, trial.attr.precise_ip, asked->precise_ip,
			      trial.attr.precise_ip == 1 ? ", so each IP is one instruction late"
							 : ""));
	if (trial.attr.sample_period != asked->sample_period)
		TRY(notes_add(planner->notes,
			      "%s: using this CPU's shortest period, %llu, not %llu", event->name,
			      trial.attr.sample_period, asked->sample_period));
	*event = trial;
	return NULL;
}

/*
 * Golden Cove gives a load's level only while this event runs beside it. It is opened precise and
 * sampling, as perf does, since only that is known to work, and with the same fields, since one
 * unlike event would turn large PEBS off.
 */
static struct error *add_leader(struct planner *planner, const struct pmu *pmu, struct event *loads)
{
	struct event leader = *loads;
	snprintf(leader.name, sizeof(leader.name), "%s/mem-loads-aux/", pmu->name);
	leader.role = EVENT_LEADER;
	leader.attr.config = leader.attr.config1 = leader.attr.config2 = 0;
	leader.attr.freq = 0;
	leader.attr.sample_period = LEADER_PERIOD;
	leader.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	TRY(pmu_set_event(pmu, "mem-loads-aux", &leader.attr));
	if (planner_try(planner, &leader))
		return NULL; /* the loads then go without their levels, and a note says so */
	loads->leader = (int)planner->plan->events.count;
	return planner_add(planner, &leader);
}

static struct error *add_pebs(struct planner *planner, const struct pmu *pmu, struct event *event)
{
	uint64_t ldlat_cycles = 0;
	TRY(set_threshold(planner, pmu, event, &ldlat_cycles));
	event->source = SOURCE_PEBS;
	event->attr.precise_ip = event->attr.precise_ip ?: USUAL_PRECISION;
	event->attr.exclude_guest = 1;
	event->attr.sample_type |= PEBS_FIELDS;
	planner_ask_context(planner, event, false);
	if (!event->attr.exclude_kernel) {
		/* With kernel mode, user registers would cost large PEBS. */
		event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
		event->attr.sample_regs_user = 0;
	}
	uint64_t busy_hz = ldlat_cycles ? BUSY_LOAD_CYCLES_HZ / ldlat_cycles : BUSY_ACCESSES_HZ;
	uint64_t period =
		planner_prime_period(busy_hz, planner_affordable_hz(planner, BUSIEST_HZ, 2));
	TRY(planner_set_rate(planner, event, MAX(period, source_pebs.probe_period)));
	TRY(settle_precision(planner, event));

	size_t before = planner->plan->events.count;
	if (ldlat_cycles && pmu_has(pmu, "events", "mem-loads-aux"))
		TRY(add_leader(planner, pmu, event));
	struct error *error = planner_add(planner, event);
	if (error)
		planner->plan->events.count = before;
	return error;
}

static struct error *add_listed(struct planner *planner, const struct pmu *pmu, enum access_op op)
{
	const char *name = op == OP_LOAD ? "mem-loads" : "mem-stores";
	struct event event = planner_event(planner, pmu->type, 0, "%s/%s/pp", pmu->name, name);
	event.cpus = pmu->cpus;
	event.op = op;
	TRY(pmu_set_event(pmu, name, &event.attr));
	if (op == OP_LOAD && pmu_has(pmu, "format", "ldlat")) {
		uint64_t ldlat_cycles = planner->request->ldlat_cycles ?: DEFAULT_LDLAT_CYCLES;
		TRY(pmu_set(pmu, "ldlat", ldlat_cycles, &event.attr));
		snprintf(event.name, sizeof(event.name), "%s/%s,ldlat=%" PRIu64 "/pp", pmu->name,
			 name, MAX(ldlat_cycles, LEAST_LDLAT_CYCLES));
	}
	return add_pebs(planner, pmu, &event);
}

static struct error *add_usual(struct tolerance *tolerance, const struct pmu *pmu)
{
	struct planner *planner = tolerance->planner;
	char what[PMU_NAME_SIZE + sizeof("/mem-stores/")];
	for (enum access_op op = OP_LOAD; op <= OP_STORE; op++) {
		const char *name = op == OP_LOAD ? "mem-loads" : "mem-stores";
		snprintf(what, sizeof(what), "%s/%s/", pmu->name, name);
		if (pmu_has(pmu, "events", name))
			TRY(tolerance_take(tolerance, what, add_listed(planner, pmu, op)));
		else
			TRY(notes_add(planner->notes,
				      "PMU %s has no %s event, so its %ss are not sampled",
				      pmu->name, name, access_op_name(op)));
	}
	return NULL;
}

static struct error *plan_pebs(struct planner *planner)
{
	AUTO_VEC struct pmus cores = { 0 };
	TRY(pmu_list_cores(&planner->plan->cpus, &cores));
	bool listed = false;
	VEC_FOREACH(pmu, &cores.list)
		listed |=
			pmu_has(pmu, "events", "mem-loads") || pmu_has(pmu, "events", "mem-stores");
	if (!listed || planner->facts.cpu.vendor == CPU_NOT_X86)
		return planner_absent(planner, SOURCE_PEBS);
	CLEANUP(tolerance_clear) struct tolerance tolerance = planner_tolerate(planner);
	VEC_FOREACH(pmu, &cores.list)
		TRY(add_usual(&tolerance, pmu));
	return tolerance_finish(&tolerance);
}

const struct source source_pebs = {
	.kind = SOURCE_PEBS,
	.title = "PEBS",
	.hardware = true,
	.probe_period = 37, /* just above the 32 that Haswell demands */
	.plan = plan_pebs,
	.add = add_pebs,
};
