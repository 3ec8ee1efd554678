/* Intel's precise events. Encodings come from sysfs, and what the CPU accepts from trial opens. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/source/kinds/kinds.h"

enum {
	DEFAULT_LDLAT_CYCLES = 30, /* as in `perf mem`; it leaves out most hits in L1 and L2 */
	LEAST_LDLAT_CYCLES = 3,	   /* the least that the hardware takes */
	LEADER_PERIOD = INT32_MAX, /* the leader's samples are of no use, so as few as can be */
	TRIAL_PERIOD = 1000003,	   /* for an event that is opened but never enabled */
};

/* Event selects and unit masks, as they lie in the low 16 bits of an x86 config. */
enum {
	INTEL_NEHALEM_LOAD_LATENCY = 0x100b,
	INTEL_LOAD_LATENCY = 0x01cd,
	INTEL_STORE_SAMPLE = 0x02cd,
	INTEL_ATOM_LOAD_LATENCY = 0x05d0,
	INTEL_ATOM_STORE_LATENCY = 0x06d0,
	INTEL_LOADS_AUX = 0x8203,
	INTEL_MEMORY_RETIRED = 0xd0,
	INTEL_LOAD_SOURCES_FIRST = 0xd1,
	INTEL_LOAD_SOURCES_LAST = 0xd3,
};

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
 * sampling, as perf does, since only that is known to work.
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

/* Loads come first when the budget is short: only they have latencies on every CPU. */
static uint64_t default_hz(const struct planner *planner, enum access_op op)
{
	uint64_t loads_hz = planner_hardware_hz(planner, LOWEST_DEFAULT_HZ);
	return op == OP_STORE ? planner_hardware_hz(planner, loads_hz) : loads_hz;
}

/*
 * A program makes a thousand stores for each load that the CPU times, so a period that suits the
 * loads would flood. Beside loads, stores ignore -c. `event` is the one about to join the plan.
 */
static void keep_period_from_stores(const struct planner *planner, struct event *event)
{
	bool loads_have_it = event->has_common_period && event->op != OP_STORE;
	VEC_FOREACH(other, &planner->plan->events)
		loads_have_it |= other->source == &source_pebs && other->has_common_period &&
				 other->op != OP_STORE;
	if (!loads_have_it)
		return;
	uint64_t hz = default_hz(planner, OP_STORE);
	if (event->has_common_period && event->op == OP_STORE)
		planner_set_default_hz(planner, event, hz);
	VEC_FOREACH(other, &planner->plan->events)
		if (other->has_common_period && other->op == OP_STORE)
			planner_set_default_hz(planner, other, hz);
}

static struct error *add_pebs(struct planner *planner, const struct pmu *pmu, struct event *event)
{
	uint64_t ldlat_cycles = 0;
	TRY(set_threshold(planner, pmu, event, &ldlat_cycles));
	event->source = &source_pebs;
	event->attr.precise_ip = event->attr.precise_ip ?: USUAL_PRECISION;
	event->attr.exclude_guest = 1;
	event->attr.sample_type |= PEBS_FIELDS;
	planner_ask_context(planner, event, false);
	TRY(planner_set_rate(planner, event, default_hz(planner, event->op)));
	keep_period_from_stores(planner, event);
	TRY(settle_precision(planner, event));
	event->takes_turns = !planner_fits_twice(planner, event);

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
		return planner_absent(planner, &source_pebs);
	CLEANUP(tolerance_clear) struct tolerance tolerance = planner_tolerate(planner);
	VEC_FOREACH(pmu, &cores.list)
		TRY(add_usual(&tolerance, pmu));
	return tolerance_finish(&tolerance);
}

static struct error *list_trial(const struct pmu *pmu, const char *name,
				struct source_trials *trials)
{
	if (!pmu_has(pmu, "events", name))
		return NULL;
	struct source_trial trial;
	snprintf(trial.pmu, sizeof(trial.pmu), "%s", pmu->name);
	if (text_equal(name, "mem-loads") && pmu_has(pmu, "format", "ldlat"))
		snprintf(trial.spelling, sizeof(trial.spelling), "%s/%s,ldlat=%d/pp", pmu->name,
			 name, DEFAULT_LDLAT_CYCLES);
	else
		snprintf(trial.spelling, sizeof(trial.spelling), "%s/%s/pp", pmu->name, name);
	TRY_ALLOC(vec_push(&trials->list, trial));
	return NULL;
}

/* Loads and stores on each kind of core. */
static struct error *list_pebs_trials(const struct pmus *cores, struct source_trials *trials)
{
	VEC_FOREACH(pmu, &cores->list) {
		TRY(list_trial(pmu, "mem-loads", trials));
		TRY(list_trial(pmu, "mem-stores", trials));
	}
	if (trials->list.count)
		return NULL;
	struct perf_event_attr attr = kernel_least_event();
	attr.type = PERF_TYPE_RAW;
	attr.config = INTEL_LOAD_LATENCY;
	attr.sample_period = TRIAL_PERIOD;
	attr.precise_ip = USUAL_PRECISION;
	AUTO_CLOSE int fd = kernel_open_event(&attr, 0, -1, -1);
	trials->refusal = fd < 0 ? -fd : 0;
	return NULL;
}

static void explain_no_pebs(const struct cpu_identity *cpu, struct obstacle *obstacle)
{
	if (cpu->vendor == CPU_NOT_X86)
		verify_blame_architecture(obstacle);
	else if (cpu->vendor == CPU_AMD && pmu_exists(source_ibs.pmu))
		obstacle_set(obstacle, "hardware", "this is an AMD processor, and PEBS is Intel's",
			     "use --source ibs");
	else if (cpu->vendor == CPU_AMD && cpu->virtual_machine)
		obstacle_set(
			obstacle, "virtual machine",
			"PEBS is Intel's, and this AMD virtual machine has no PMU for IBS either",
			FIX_USE_TIMER);
	else if (cpu->virtual_machine)
		verify_blame_machine(cpu, "this virtual machine has no PMU with a mem-loads event",
				     obstacle);
	else
		verify_blame_machine(
			cpu,
			"sysfs lists no mem-loads event: the CPU has none, or is newer than the kernel",
			obstacle);
}

static bool is_raw(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX;
}

/* False if it is none of Intel's memory events. */
static bool find_intel_op(uint64_t config, enum access_op *op)
{
	static const enum access_op by_mask[4] = { [1] = OP_LOAD, [2] = OP_STORE };
	unsigned code = config & 0xffff, select = config & 0xff;
	if (code == INTEL_NEHALEM_LOAD_LATENCY || code == INTEL_LOAD_LATENCY ||
	    code == INTEL_ATOM_LOAD_LATENCY ||
	    (select >= INTEL_LOAD_SOURCES_FIRST && select <= INTEL_LOAD_SOURCES_LAST))
		*op = OP_LOAD;
	else if (code == INTEL_STORE_SAMPLE || code == INTEL_ATOM_STORE_LATENCY)
		*op = OP_STORE;
	else if (select == INTEL_MEMORY_RETIRED)
		*op = by_mask[code >> 8 & 3];
	else
		return false;
	return true;
}

static bool recognise_pebs(struct event *event, const struct cpu_identity *cpu)
{
	const struct perf_event_attr *attr = &event->attr;
	bool intel_encoding =
		is_raw(attr) && (cpu->vendor == CPU_INTEL || cpu->vendor == CPU_UNKNOWN);
	if (strstr(event->name, "mem-loads-aux") ||
	    (intel_encoding && attr->config == INTEL_LOADS_AUX)) {
		event->role = EVENT_AUXILIARY;
		return true;
	}
	if (!attr->precise_ip || cpu->vendor == CPU_NOT_X86)
		return false;
	if (intel_encoding && find_intel_op(attr->config, &event->op))
		return true;
	if (strstr(event->name, "mem-loads"))
		event->op = OP_LOAD;
	else if (strstr(event->name, "mem-stores"))
		event->op = OP_STORE;
	return event->op != OP_UNKNOWN;
}

static void explain_pebs(struct event *event, const struct cpu_identity *cpu)
{
	if (!(event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE))
		return;
	bool single = cpu_has_single_latency(cpu);
	if (event->op == OP_STORE)
		event->weight_kind = single ? NULL : "store latency";
	else
		event->weight_kind =
			single || cpu->vendor != CPU_INTEL ? "load latency" : "cache latency";
}

const struct source source_pebs = {
	.name = "pebs",
	.title = "PEBS",
	.traits = { .counts_accesses = true },
	.rank = 5,
	.hardware = true,
	.always_has_address = true,
	.probe_period = 37, /* just above the 32 that Haswell demands */
	.plan = plan_pebs,
	.add = add_pebs,
	.explain_absence = explain_no_pebs,
	.list_trials = list_pebs_trials,
	.recognise = recognise_pebs,
	.explain = explain_pebs,
};
