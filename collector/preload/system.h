/*
 * The tracker's own way to the kernel. Unlike the C library's wrappers it leaves errno alone, is no
 * cancellation point, and cannot be intercepted by a sanitizer that has not started yet.
 */
#pragma once

#include <sys/syscall.h>

#define EXPORT __attribute__((visibility("default")))
#define INLINE static inline __attribute__((always_inline))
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
