#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* Wraps around for a time that is centuries away, as a file's can be. */
static inline int64_t clock_ns_of(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec);
}

static inline int64_t clock_read_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return clock_ns_of(now);
}

static inline uint64_t clock_monotonic_ns(void)
{
	return (uint64_t)clock_read_ns(CLOCK_MONOTONIC);
}

/* The CPU time of the calling thread. Unlike the time of day, it leaves out waiting for a CPU. */
static inline uint64_t clock_thread_cpu_ns(void)
{
	return (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* The same for all threads together. */
static inline uint64_t clock_process_cpu_ns(void)
{
	return (uint64_t)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

/* Since 1970, as the times of files are. */
static inline int64_t clock_wall_ns(void)
{
	return clock_read_ns(CLOCK_REALTIME);
}

/*
 * Whether episodes of throttling are worth a warning. Each ends at the next tick. A few are usual
 * in frequency mode, whose first periods are very short, and no lower rate would avoid them.
 */
static inline bool clock_throttling_matters(uint64_t episodes, uint64_t cpu_ns, bool by_frequency)
{
	const uint64_t tick_ns = 4 * NS_PER_MS;
	return episodes > (by_frequency ? cpu_ns / 100 / tick_ns : 0);
}
