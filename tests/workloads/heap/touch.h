/* For workloads whose page faults are counted: each call gives an exact number of samples. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE ((size_t)4096)
#define PAGES 8
#define BYTES ((PAGES + 2) * PAGE) /* holds PAGES whole pages, clear of the allocator's data */

/* With keep(), preserves a function's frame: it is not inlined, merged or left by a tail call. */
#ifdef __clang__
#define SITE static __attribute__((noinline))
#else
#define SITE static __attribute__((noipa))
#endif

static inline __attribute__((always_inline)) void *keep(void *pointer)
{
	__asm__ volatile("" : "+r"(pointer) : : "memory");
	return pointer;
}

#define EXPECT(condition)                                                                          \
	((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

/* Faults once on each of PAGES pages within the BYTES at `block`. */
static __attribute__((noinline, unused)) void *touch(void *block)
{
	EXPECT(block && block != MAP_FAILED);
	char *first = (char *)(((uintptr_t)block + 64 + PAGE - 1) & -PAGE);
	EXPECT(madvise(first, PAGES * PAGE, MADV_DONTNEED) == 0);
	for (size_t i = 0; i < PAGES; i++)
		((volatile char *)first)[i * PAGE] = 1;
	return block;
}

#define MAP_FRESH(size, flags)                                                                     \
	mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (flags), -1, 0)

static inline void await_success(pid_t child)
{
	int status;
	EXPECT(waitpid(child, &status, __WALL) == child && status == 0);
}

struct scenario {
	const char *name;
	void (*run)(void);
};

/* Runs the one that the first argument names. The table ends with an empty entry. */
static inline int run_scenario(const struct scenario *scenario, char **arguments)
{
	while (scenario->name && (!arguments[1] || strcmp(scenario->name, arguments[1]) != 0))
		scenario++;
	EXPECT(scenario->name);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	scenario->run();
	printf("%s: done\n", scenario->name);
	return 0;
}
