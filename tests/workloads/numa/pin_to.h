/* Moves the calling thread to one CPU, and so in the guest to the node of that number. */
#pragma once

#include <sched.h>
#include <stdlib.h>

static void pin_to(int cpu)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		abort();
}
