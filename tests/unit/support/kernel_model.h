/*
 * Machines that we do not have: a sysfs tree, and a kernel that refuses each wrong attr with the
 * errno of the real driver. What it accepts becomes a real software event, so probes get samples.
 * counter_model.h says what the real event would deliver.
 */
#pragma once

#include "collector/source/kernel.h"

#define LINUX(major, minor) ((major)*100 + (minor))

struct model_core {
	const char *name;
	uint32_t type;
	const char *cpus;	/* only on hybrid parts */
	unsigned loads, stores; /* the configs; 0 if sysfs lists none */
	unsigned max_precise;
	unsigned least_period;
	bool needs_aux;
	bool golden_cove; /* loads cannot use the one counter that has precision 3 */
	bool one_load_counter, one_store_counter;
	enum model_fault {
		MODEL_WORKS,
		MODEL_LOADS_SILENT,
		MODEL_STORES_SILENT,
		MODEL_LOADS_WITHOUT_ADDRESS,
	} fault;
};

struct model {
	const char *cpuid;
	int version;
	int cpus; /* 0 is 8 */
	int paranoid;
	bool root, cap_perfmon;
	bool seccomp;
	bool guest; /* of KVM: no threshold register, and PEBS records without addresses */
	bool guest_has_addresses;    /* but still no register */
	uint64_t max_sample_rate_hz; /* 0 is 100,000 */
	struct model_core cores[3];
	int zen; /* the generation, where there is IBS */
};

enum {
	MODEL_IBS_TYPE = 11
};

/* All are run by root at paranoid level 2, until a test changes its copy. */
extern const struct model nehalem, ivy_bridge, broadwell, skylake, coffee_lake, sapphire_rapids,
	alder_lake, granite_rapids, arrow_lake_h, zen2_linux_5_15, zen3_linux_6_1, zen4_linux_6_12,
	zen5_linux_6_15;

/* Until the next call, the collector sees this machine. */
void model_boot(struct model model);
/* The attr that was last opened to sample our own thread, as a probe does; zero if none. */
struct perf_event_attr model_last_probed(uint64_t config);
/* Replaces a file under bus/event_source/devices of the booted machine; NULL removes it. */
void model_write(const char *path, const char *text);
