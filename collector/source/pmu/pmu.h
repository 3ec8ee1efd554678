/* A PMU as sysfs describes it: its type, its CPUs, and how named terms lie in an attr. */
#pragma once

#include <linux/perf_event.h>

#include "base/id_set.h"
#include "base/vec.h"

/* The start of a format string, which takes sysfs_root(). */
#define PMU_FOLDER "%s/bus/event_source/devices"

enum {
	PMU_NAME_SIZE = 64
};

struct pmu {
	char name[PMU_NAME_SIZE];
	uint32_t type;
	struct id_set cpus; /* the online CPUs that it covers */
};

struct pmus {
	VEC(struct pmu) list;
};

bool pmu_exists(const char *name);
MUST_CHECK struct error *pmu_read(const char *name, const struct id_set *online, struct pmu *pmu);
/* "cpu", or on a hybrid part "cpu_core", "cpu_atom" and whatever else there is. */
bool pmu_is_core(const char *name);
/* Appends the core PMUs that have a CPU online, by name. The caller frees the list. */
MUST_CHECK struct error *pmu_list_cores(const struct id_set *online, struct pmus *pmus);

/* `folder` is "format", "events" or "caps". */
bool pmu_has(const struct pmu *pmu, const char *folder, const char *name);
MUST_CHECK struct error *pmu_set(const struct pmu *pmu, const char *term, uint64_t value,
				 struct perf_event_attr *attr);
/* 0 if the PMU has no such term. */
MUST_CHECK struct error *pmu_get(const struct pmu *pmu, const char *term,
				 const struct perf_event_attr *attr, uint64_t *value);
/* Sets the terms that the file events/NAME lists. */
MUST_CHECK struct error *pmu_set_event(const struct pmu *pmu, const char *name,
				       struct perf_event_attr *attr);
