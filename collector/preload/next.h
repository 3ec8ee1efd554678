/* The functions that the program would have called without the tracker. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "collector/preload/system.h"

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
};
extern struct next next;

void next_resolve(void);

/* For calls that are not tracked, which may come even before the tracker's constructor. */
#define UNTRACKED(function)                                                                        \
	(LIKELY(next.function) ? next.function : (next_resolve(), next.function))
