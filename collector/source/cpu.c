#include "collector/source/cpu.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/cursor.h"

static enum cpu_vendor read_vendor(struct cursor *text)
{
	if (cursor_accept(text, "GenuineIntel"))
		return CPU_INTEL;
	if (cursor_accept(text, "AuthenticAMD") || cursor_accept(text, "HygonGenuine"))
		return CPU_AMD;
	return CPU_UNKNOWN;
}

struct cpu_identity cpu_identify(void)
{
#ifdef __x86_64__
	unsigned highest, name[3], version, brand, features, more_features;
	__cpuid(0, highest, name[0], name[2], name[1]);
	__cpuid(1, version, brand, features, more_features);
	struct cursor vendor = cursor_over(name, sizeof(name));
	unsigned family = version >> 8 & 0xf;
	return (struct cpu_identity){
		.vendor = read_vendor(&vendor),
		.family = family == 0xf ? family + (version >> 20 & 0xff) : family,
		.model = (version >> 4 & 0xf) | (version >> 12 & 0xf0),
		.virtual_machine = features >> 31,
	};
#else
	return (struct cpu_identity){ .vendor = CPU_NOT_X86 };
#endif
}

struct cpu_identity cpu_parse(const char *cpuid)
{
	struct cpu_identity cpu = { CPU_UNKNOWN };
	if (!cpuid || !*cpuid)
		return cpu;
	struct cursor text = cursor_over(cpuid, strlen(cpuid));
	cpu.vendor = read_vendor(&text);
	if (cpu.vendor == CPU_UNKNOWN)
		return (struct cpu_identity){ CPU_NOT_X86 };
	bool dashed = cursor_accept(&text, "-");
	cursor_accept(&text, ",");
	cpu.family = (unsigned)cursor_number(&text, 10);
	cursor_accept(&text, dashed ? "-" : ",");
	cpu.model = (unsigned)cursor_number(&text, dashed ? 16 : 10);
	return cpu;
}

const char *cpu_vendor_name(enum cpu_vendor vendor)
{
	return vendor == CPU_INTEL ? "Intel" : vendor == CPU_AMD ? "AMD" : NULL;
}

bool cpu_has_single_latency(const struct cpu_identity *cpu)
{
	/* The old cores are a closed list, so a model that nobody has seen yet counts as new. */
	enum {
		SAPPHIRE_RAPIDS = 0x8f,
		COFFEE_LAKE = 0x9e,
		COMET_LAKE = 0xa5,
		ROCKET_LAKE = 0xa7,
	};
	return cpu->vendor == CPU_INTEL && cpu->family == 6 &&
	       (cpu->model < SAPPHIRE_RAPIDS || cpu->model == COFFEE_LAKE ||
		(cpu->model >= COMET_LAKE && cpu->model <= ROCKET_LAKE));
}

bool cpu_has_erratum_1293(const struct cpu_identity *cpu)
{
	return cpu->vendor == CPU_AMD && cpu->family == 0x19 && cpu->model <= 0xf;
}
