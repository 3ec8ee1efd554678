/* Scope guards: a variable declared with one releases its resource on every way out. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function)))

/* After DEFINE_AUTO(struct x, x_free), `AUTO(x_free) struct x *x = NULL;` frees itself. */
#define DEFINE_AUTO(type, release)                                                                 \
	static inline void release##_at_exit(__typeof__(type) **pointer)                           \
	{                                                                                          \
		if (*pointer)                                                                      \
			release(*pointer);                                                         \
	}                                                                                          \
	struct needs_semicolon
#define AUTO(release) CLEANUP(release##_at_exit)

static inline void free_at_exit(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_at_exit(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_FREE CLEANUP(free_at_exit)
#define AUTO_CLOSE CLEANUP(close_at_exit)

/* Moves ownership out of a guarded variable. */
#define TAKE_OR(variable, empty)                                                                   \
	({                                                                                         \
		__auto_type taken = (variable);                                                    \
		(variable) = (empty);                                                              \
		taken;                                                                             \
	})
#define TAKE(pointer) TAKE_OR(pointer, NULL)
#define TAKE_FD(fd) TAKE_OR(fd, -1)
