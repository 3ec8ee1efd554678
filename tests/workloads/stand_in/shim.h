/* For a preloaded library that stands between loadstone and perf_event_open. */
#pragma once

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The shim defines this. `words` are the call's arguments, of which the first is the attr. */
static long open_event(const long *words);

static long real_syscall(long number, const long *words)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

long syscall(long number, ...)
{
	long words[6];
	va_list args;
	va_start(args, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(args, long);
	va_end(args);
	return number == SYS_perf_event_open ? open_event(words) : real_syscall(number, words);
}
