/* Preloaded, this makes events of minor faults read as if they had a counter for half the time. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	MOST_DESCRIPTORS = 1 << 16,
	RUNNING_WORD = 2, /* after the count and the enabled time */
};

static bool is_multiplexed[MOST_DESCRIPTORS];

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list args;
	va_start(args, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(args, long);
	va_end(args);

	long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
	if (number == SYS_perf_event_open && result >= 0 && result < MOST_DESCRIPTORS)
		is_multiplexed[result] = ((struct perf_event_attr *)words[0])->config ==
					 PERF_COUNT_SW_PAGE_FAULTS_MIN;
	return result;
}

int close(int fd)
{
	if (fd >= 0 && fd < MOST_DESCRIPTORS)
		is_multiplexed[fd] = false;
	return (int)syscall(SYS_close, fd);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t result = syscall(SYS_read, fd, buffer, size);
	if (result > 0 && fd < MOST_DESCRIPTORS && is_multiplexed[fd])
		((uint64_t *)buffer)[RUNNING_WORD] /= 2;
	return result;
}
