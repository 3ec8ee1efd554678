/*
 * The tracker's own way to the kernel. Unlike the C library's wrappers it leaves errno alone, is no
 * cancellation point, and cannot be intercepted by a sanitizer that has not started yet.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/attributes.h"

#define EXPORT __attribute__((visibility("default")))
#define INLINE static ALWAYS_INLINE
#define COLD __attribute__((cold, noinline))
/* The default model could call malloc. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
	PAGE_BYTES = 4096
};

/* Returns minus the error number on failure. */
static inline long system_call(long number, long a, long b, long c, long d)
{
	register long r10 __asm__("r10") = d;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10)
			 : "rcx", "r11", "memory");
	return number;
}

static inline long system_call_6(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

/* mmap at any address. NULL on failure. */
static inline void *system_map(long size, long protection, long flags, long fd, long offset)
{
	long result = system_call_6(SYS_mmap, 0, size, protection, flags, fd, offset);
	return result < 0 ? NULL : (void *)result;
}

/* For tables, which as static data would cost a process that has no use for them. */
static inline void *system_zeros(size_t size)
{
	return system_map((long)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* An overflow gives a size that makes the real call fail. */
INLINE size_t saturating_product(size_t count, size_t size)
{
	size_t bytes;
	return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* With the very call and flags that the dynamic loader opens libraries with. */
static inline long system_open(const char *path)
{
	return system_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0);
}

/* Of one word. The kernel reads the signal set before it refuses the meaningless request. */
static inline bool system_can_read(uintptr_t address)
{
	return system_call(SYS_rt_sigprocmask, -1, (long)address, 0, sizeof(uint64_t)) == -EINVAL;
}

/* Steps over the digits and the character after them. */
static inline uint64_t read_number(const char **text, unsigned base)
{
	uint64_t value = 0;
	for (char digit;
	     (digit = **text) && (++*text, digit != ':' && digit != ' ' && digit != '-');)
		value = value * base + (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
	return value;
}

/* What follows `prefix` in `text`; NULL if it starts otherwise. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	for (; *prefix && *prefix == *text; prefix++)
		text++;
	return *prefix ? NULL : text;
}
