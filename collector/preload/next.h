/* The functions that the program would have called without the tracker, or the fixer's. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "collector/preload/system.h"

/* clang-format off */
#define NEXT_FUNCTIONS(X) \
	X(malloc) X(calloc) X(realloc) X(reallocarray) X(aligned_alloc) X(memalign) \
	X(posix_memalign) X(valloc) X(pvalloc) X(mmap) X(mremap) X(munmap) X(free) \
	X(malloc_usable_size) X(_exit) \
	X(prctl) X(syscall) X(clone) X(setrlimit) X(prlimit) X(mlockall) X(dlopen)
/* clang-format on */

struct next {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *old, size_t size);
	void *(*reallocarray)(void *old, size_t count, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
	void *(*mmap)(void *start, size_t size, int protection, int flags, int fd, off_t offset);
	void *(*mremap)(void *old, size_t old_size, size_t size, int flags, ...);
	int (*munmap)(void *start, size_t size);
	void (*free)(void *block);
	size_t (*malloc_usable_size)(void *block);
	void (*_exit)(int status);

	int (*prctl)(int option, ...);
	long (*syscall)(long number, ...);
	int (*clone)(int (*function)(void *), void *stack, int flags, void *argument, ...);
	int (*setrlimit)(int resource, const void *limit);
	int (*prlimit)(pid_t pid, int resource, const void *limit, void *old);
	int (*mlockall)(int flags);
	void *(*dlopen)(const char *path, int flags);
};
extern struct next next;

void next_resolve(void);

/* For calls that are not tracked, which may come even before the tracker's constructor. */
#define UNTRACKED(function)                                                                        \
	(LIKELY(next.function) ? next.function : (next_resolve(), next.function))
