/*
 * The calls by which a program restricts itself, or starts a task that the tracker could not serve.
 * The tracker stands down, and the call goes on unchanged. libc declares several as variadic; here
 * they take every word that could have been passed, so its headers stay out.
 */
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>

#include "collector/preload/channel.h"
#include "collector/preload/fix/fixed_mappings.h"
#include "collector/preload/mappings.h"
#include "collector/preload/next.h"
#include "collector/preload/retreat.h"

#ifndef SYS_clone3
#define SYS_clone3 435
#endif

enum {
	CLONE3_SMALLEST_BYTES = 64
};

EXPORT int prctl(int option, long a, long b, long c, long d);
EXPORT long syscall(long number, long a, long b, long c, long d, long e, long f);
EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, void *parent_tid,
		 void *tls, void *child_tid);
EXPORT int setrlimit(int resource, const void *limit);
EXPORT int prlimit(pid_t pid, int resource, const void *limit, void *old);
EXPORT int mlockall(int flags);

/* Libraries find out what the kernel supports by calls without a filter, which must fail. */
static void before_prctl(int option, long value, long filter)
{
	if (option == PR_SET_SECCOMP &&
	    (value == SECCOMP_MODE_STRICT || (value == SECCOMP_MODE_FILTER && filter)))
		retreat(COVERAGE_SECCOMP);
	if (option == PR_SET_TSC && (int)value == PR_TSC_SIGSEGV)
		retreat(COVERAGE_NO_TSC);
}

static void before_seccomp(unsigned operation, unsigned flags, long filter)
{
	if ((operation == SECCOMP_SET_MODE_STRICT && !flags) ||
	    (operation == SECCOMP_SET_MODE_FILTER && filter))
		retreat(COVERAGE_SECCOMP);
}

/*
 * Only pthread_create makes thread-local storage with room for the tracker's. A child can use its
 * parent's if it gets a copy, or if the parent waits meanwhile.
 */
static void before_clone(uint64_t flags)
{
	if ((flags & CLONE_SETTLS) || (flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM)
		retreat(COVERAGE_CLONE);
}

static void before_clone3(const uint64_t *flags, size_t size)
{
	if (!flags || size < CLONE3_SMALLEST_BYTES || !channel_enter())
		return;
	bool is_valid = system_can_read((uintptr_t)flags);
	channel_exit();
	if (is_valid)
		before_clone(*flags);
}

static long after_limit(long result)
{
	if (result == 0)
		retreat_if_limited();
	return result;
}

int prctl(int option, long a, long b, long c, long d)
{
	before_prctl(option, a, b);
	return UNTRACKED(prctl)(option, a, b, c, d);
}

int clone(int (*function)(void *), void *stack, int flags, void *argument, void *parent_tid,
	  void *tls, void *child_tid)
{
	before_clone((unsigned)flags);
	return UNTRACKED(clone)(function, stack, flags, argument, parent_tid, tls, child_tid);
}

int setrlimit(int resource, const void *limit)
{
	return (int)after_limit(UNTRACKED(setrlimit)(resource, limit));
}

int prlimit(pid_t pid, int resource, const void *limit, void *old)
{
	int result = UNTRACKED(prlimit)(pid, resource, limit, old);
	return limit ? (int)after_limit(result) : result;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORT __typeof__(clone) __clone __attribute__((alias("clone")));
EXPORT __typeof__(setrlimit) setrlimit64 __attribute__((alias("setrlimit")));
EXPORT __typeof__(prlimit) prlimit64 __attribute__((alias("prlimit")));

/* Whether to make the call again, with errno as it was `before`. */
static bool after_locking(long result, long flags, int before)
{
	if (result == 0 && (flags & MCL_CURRENT))
		retreat_from_locked_memory();
	if (result == 0 || errno != ENOMEM || !retreat_to_allow_locking())
		return false;
	errno = before;
	return true;
}

int mlockall(int flags)
{
	int before = errno, result = UNTRACKED(mlockall)(flags);
	return after_locking(result, flags, before) ? next.mlockall(flags) : result;
}

static long lock_by_system_call(long flags)
{
	int before = errno;
	long result = UNTRACKED(syscall)(SYS_mlockall, flags);
	return after_locking(result, flags, before) ? next.syscall(SYS_mlockall, flags) : result;
}

static __attribute__((noinline)) void before_system_call(long number, long a, long b, long c)
{
	if (number == SYS_prctl)
		before_prctl((int)a, b, c);
	else if (number == SYS_seccomp)
		before_seccomp((unsigned)a, (unsigned)b, c);
	else if (number == SYS_clone)
		before_clone((uint64_t)a);
	else
		before_clone3((const uint64_t *)a, (size_t)b);
}

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	switch (number) {
	case SYS_mmap:
	case SYS_mremap:
	case SYS_munmap:
		if (channel.tracks_mappings)
			return mappings_system_call(number, a, b, c, d, e, f);
		break;
	case SYS_mbind:
		return fixed_mappings_bind(a, b, c, d, e, f);
	case SYS_setrlimit:
	case SYS_prlimit64:
		return after_limit(UNTRACKED(syscall)(number, a, b, c, d));
	case SYS_mlockall:
		return lock_by_system_call(a);
	case SYS_prctl:
	case SYS_seccomp:
	case SYS_clone:
	case SYS_clone3:
		before_system_call(number, a, b, c);
		break;
	default:
		break;
	}
	/* A tail call: the child of a clone returns on a stack that has no frame of ours. */
	return UNTRACKED(syscall)(number, a, b, c, d, e, f);
}
