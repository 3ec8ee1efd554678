#include "collector/import/event_name.h"

#include <stdio.h>
#include <string.h>

#include "base/number.h"

static const char *const hardware_names[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = "cycles",
	[PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
	[PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
	[PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branches",
	[PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
	[PERF_COUNT_HW_BUS_CYCLES] = "bus-cycles",
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stalled-cycles-frontend",
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stalled-cycles-backend",
	[PERF_COUNT_HW_REF_CPU_CYCLES] = "ref-cycles",
};

static const char *const software_names[] = {
	[PERF_COUNT_SW_CPU_CLOCK] = "cpu-clock",
	[PERF_COUNT_SW_TASK_CLOCK] = "task-clock",
	[PERF_COUNT_SW_PAGE_FAULTS] = "page-faults",
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = "context-switches",
	[PERF_COUNT_SW_CPU_MIGRATIONS] = "cpu-migrations",
	[PERF_COUNT_SW_PAGE_FAULTS_MIN] = "minor-faults",
	[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = "major-faults",
	[PERF_COUNT_SW_ALIGNMENT_FAULTS] = "alignment-faults",
	[PERF_COUNT_SW_EMULATION_FAULTS] = "emulation-faults",
	[PERF_COUNT_SW_DUMMY] = "dummy",
};

static const char *generic_name(const struct perf_event_attr *attr)
{
	uint64_t event = attr->config & UINT32_MAX; /* a hybrid part's PMU is in the upper half */
	if (attr->type == PERF_TYPE_HARDWARE && event < COUNT_OF(hardware_names))
		return hardware_names[event];
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < COUNT_OF(software_names))
		return software_names[attr->config];
	return NULL;
}

void event_name_from_attr(char *name, size_t size, const struct perf_event_attr *attr,
			  const char *pmu)
{
	char modifiers[8];
	snprintf(modifiers, sizeof(modifiers), "%s%s%.*s",
		 attr->exclude_kernel && !attr->exclude_user ? "u" : "",
		 attr->exclude_user && !attr->exclude_kernel ? "k" : "", (int)attr->precise_ip,
		 "ppp");
	const char *colon = *modifiers ? ":" : "";
	const char *generic = generic_name(attr);
	if (generic)
		snprintf(name, size, "%s%s%s", generic, colon, modifiers);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		snprintf(name, size, "mem:0x%llx%s%s", attr->bp_addr, colon, modifiers);
	else if (attr->type == PERF_TYPE_RAW)
		snprintf(name, size, "r%llx%s%s", attr->config, colon, modifiers);
	else if (pmu)
		snprintf(name, size, "%.64s/config=0x%llx/%s", pmu, attr->config, modifiers);
	else
		snprintf(name, size, "type=%u,config=0x%llx", attr->type, attr->config);
}
