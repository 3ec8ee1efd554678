/*
 * Preloaded, this gives the real kernel the IBS driver of Linux 6.1: PMU type 11 opens only
 * CPU-wide and unfiltered. Its samples are minor faults, one in period / 16.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list args;
	va_start(args, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(args, long);
	va_end(args);

	struct perf_event_attr attr;
	if (number == SYS_perf_event_open && ((struct perf_event_attr *)words[0])->type == 11) {
		attr = *(struct perf_event_attr *)words[0];
		if ((int)words[1] != -1 || attr.exclude_kernel || attr.sample_period % 16) {
			errno = EINVAL;
			return -1;
		}
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
		attr.sample_period /= 16;
		words[0] = (long)&attr;
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
