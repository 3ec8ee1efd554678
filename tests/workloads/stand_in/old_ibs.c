/*
 * Preloaded, this gives the real kernel the IBS driver of Linux 6.1: PMU type 11 opens only
 * CPU-wide and unfiltered. Its samples are minor faults, one in period / 16.
 */
#include <errno.h>

#include "shim.h"

static long open_event(const long *words)
{
	struct perf_event_attr attr = *(struct perf_event_attr *)words[0];
	if (attr.type == 11) {
		if ((int)words[1] != -1 || attr.exclude_kernel || attr.sample_period % 16) {
			errno = EINVAL;
			return -1;
		}
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
		attr.sample_period /= 16;
	}
	return real_syscall(SYS_perf_event_open,
			    (long[6]){ (long)&attr, words[1], words[2], words[3], words[4] });
}
