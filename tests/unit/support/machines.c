#include "tests/unit/support/kernel_model.h"

#define MACHINE(id, linux) .cpuid = (id), .version = (linux), .paranoid = 2, .root = true
#define INTEL(model, linux) MACHINE("GenuineIntel,6," #model ",0", linux)
#define AMD(family, model, linux) MACHINE("AuthenticAMD," #family "," #model ",0", linux)
#define ATOM(name, type, cpus)                                                                     \
	{                                                                                          \
		name, type, cpus, 0x05d0, 0x06d0, 3                                                \
	}
#define COVE(name, cpus, aux, one_counter)                                                         \
	{                                                                                          \
		name, PERF_TYPE_RAW, cpus, 0x01cd, 0x02cd, 3, 0, aux, true, false, one_counter     \
	}
#define PLAIN(...) .cores = { { "cpu", PERF_TYPE_RAW, NULL, __VA_ARGS__ } }

const struct model nehalem = { INTEL(26, LINUX(4, 19)), PLAIN(0x100b, 0, 2, 32) };
const struct model ivy_bridge = { INTEL(62, LINUX(5, 4)),
				  PLAIN(0x01cd, 0x02cd, 3, .one_load_counter = true,
					.one_store_counter = true) };
const struct model broadwell = { INTEL(61, LINUX(6, 12)), PLAIN(0x01cd, 0x82d0, 3) };
const struct model skylake = { INTEL(85, LINUX(6, 1)), PLAIN(0x01cd, 0x82d0, 3) };
const struct model coffee_lake = { INTEL(158, LINUX(6, 8)), PLAIN(0x01cd, 0x82d0, 3) };
const struct model sapphire_rapids = { INTEL(143, LINUX(6, 1)),
				       .cores = { COVE("cpu", NULL, true, true) } };
const struct model granite_rapids = { INTEL(173, LINUX(6, 12)),
				      .cores = { COVE("cpu", NULL, false, true) } };
const struct model alder_lake = {
	INTEL(151, LINUX(6, 5)),
	.cores = { COVE("cpu_core", "0-3", true, true), ATOM("cpu_atom", 10, "4-7") },
};
const struct model arrow_lake_h = {
	INTEL(197, LINUX(6, 15)),
	.cores = { COVE("cpu_core", "0-1", false, false), ATOM("cpu_atom", 10, "2-5"),
		   ATOM("cpu_lowpower", 12, "6-7") },
};

const struct model zen2_linux_5_15 = { AMD(23, 49, LINUX(5, 15)), PLAIN(0), .zen = 2 };
const struct model zen3_linux_6_1 = { AMD(25, 1, LINUX(6, 1)), PLAIN(0), .zen = 3 };
const struct model zen4_linux_6_12 = { AMD(25, 17, LINUX(6, 12)), PLAIN(0), .zen = 4 };
const struct model zen5_linux_6_15 = { AMD(26, 68, LINUX(6, 15)), PLAIN(0), .zen = 5 };
