/* Which processor it is. This only ever explains samples; events are built from sysfs. */
#pragma once

#include <stdbool.h>

enum cpu_vendor {
	CPU_UNKNOWN,
	CPU_INTEL,
	CPU_AMD,
	CPU_NOT_X86,
};

struct cpu_identity {
	enum cpu_vendor vendor;
	unsigned family, model;
	bool virtual_machine;
};

struct cpu_identity cpu_identify(void);
/* From perf's "GenuineIntel,6,85,4" or "GenuineIntel-6-55-4". NULL is unknown. */
struct cpu_identity cpu_parse(const char *cpuid);

/* "Intel", "AMD" or NULL. */
const char *cpu_vendor_name(enum cpu_vendor vendor);

/* Intel cores before Golden Cove and Gracemont give one latency for a load, none for a store. */
bool cpu_has_single_latency(const struct cpu_identity *cpu);
/* Zen 3 servers, whose IBS misreports the source of some loads. */
bool cpu_has_erratum_1293(const struct cpu_identity *cpu);
