#include "collector/source/source.h"

#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/text.h"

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
	AMD_CYCLES = 0x76,
	AMD_RETIRED_OPS = 0xc1,
};

static bool is_raw(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX;
}

/* The driver turns these into IBS ops when they are precise. */
static bool is_forwarded_to_ibs(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return attr->type == PERF_TYPE_RAW &&
	       (attr->config == AMD_CYCLES || attr->config == AMD_RETIRED_OPS);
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

static bool classify_pebs(struct event *event, const struct cpu_identity *cpu)
{
	const struct perf_event_attr *attr = &event->attr;
	bool intel_encoding =
		is_raw(attr) && (cpu->vendor == CPU_INTEL || cpu->vendor == CPU_UNKNOWN);
	if (strstr(event->name, "mem-loads-aux") ||
	    (intel_encoding && attr->config == INTEL_LOADS_AUX)) {
		event->role = EVENT_LEADER;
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

static void classify_software(struct event *event)
{
	switch (event->attr.config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		event->source = SOURCE_TIMER;
		break;
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		event->source = SOURCE_FAULTS;
		break;
	case PERF_COUNT_SW_DUMMY:
		event->role = EVENT_SIDE_BAND;
		break;
	default:
		break;
	}
}

static const char *pebs_weight_kind(enum access_op op, const struct cpu_identity *cpu)
{
	bool single = cpu_has_single_latency(cpu);
	if (op == OP_STORE)
		return single ? NULL : "store latency";
	return single || cpu->vendor != CPU_INTEL ? "load latency" : "cache latency";
}

void classify_weight(struct event *event, const struct cpu_identity *cpu)
{
	bool weighed = event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE;
	event->ibs_erratum_1293 = event->source == SOURCE_IBS && cpu_has_erratum_1293(cpu);
	event->ibs_no_hit_state = event->source == SOURCE_IBS && cpu_is_zen3(cpu);
	event->weight_kind = NULL;
	if (event->source == SOURCE_IBS && (weighed || event->attr.sample_type & PERF_SAMPLE_RAW))
		event->weight_kind = "miss latency";
	else if (event->source == SOURCE_PEBS && weighed)
		event->weight_kind = pebs_weight_kind(event->op, cpu);
	else if (event->source == SOURCE_OTHER && weighed)
		event->weight_kind = "weight";
}

void classify_event(struct event *event, const char *pmu, const struct cpu_identity *cpu)
{
	const struct perf_event_attr *attr = &event->attr;
	event->source = SOURCE_OTHER;
	event->role = EVENT_SAMPLES;
	event->op = OP_UNKNOWN;
	if (text_equal(pmu, "ibs_op") || text_starts_with(event->name, "ibs_op/") ||
	    (cpu->vendor == CPU_AMD && attr->precise_ip && is_forwarded_to_ibs(attr))) {
		event->source = SOURCE_IBS;
	} else if (classify_pebs(event, cpu)) {
		event->source = SOURCE_PEBS;
	} else if (attr->type == PERF_TYPE_SOFTWARE) {
		classify_software(event);
	} else if (attr->type == PERF_TYPE_BREAKPOINT && attr->bp_type & HW_BREAKPOINT_RW) {
		event->source = SOURCE_WATCH;
		event->op = attr->bp_type == HW_BREAKPOINT_W ? OP_STORE : OP_UNKNOWN;
	}
	classify_weight(event, cpu);
}
