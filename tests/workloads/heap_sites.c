/* Blocks from known sites, each touched a known number of times. See test_heap.py. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>

#include "heap/touch.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it defines a function */
#define DEFINE_SITE(name, allocation)                                                              \
	SITE void *name(void *old)                                                                 \
	{                                                                                          \
		(void)old;                                                                         \
		return keep(allocation);                                                           \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SITE(plain_site, malloc(BYTES))
DEFINE_SITE(zeroed_site, calloc(BYTES / 8, 8))
DEFINE_SITE(grown_site, realloc(old, 40 * BYTES))
DEFINE_SITE(grown_array_site, reallocarray(old, BYTES, 80))
DEFINE_SITE(page_sized_site, aligned_alloc(PAGE, BYTES))
DEFINE_SITE(line_sized_site, memalign(256, BYTES))
DEFINE_SITE(portable_site, posix_memalign(&old, 64, BYTES) ? NULL : old)
DEFINE_SITE(paged_site, valloc(BYTES))
DEFINE_SITE(mapped_site, MAP_FRESH(BYTES, MAP_PRIVATE))
DEFINE_SITE(moved_site, mremap(old, BYTES, 100 * BYTES, MREMAP_MAYMOVE))
DEFINE_SITE(first_site, malloc(BYTES))
DEFINE_SITE(second_site, malloc(BYTES))
DEFINE_SITE(shared_site, MAP_FRESH(BYTES, MAP_SHARED))
DEFINE_SITE(large_mapping, MAP_FRESH(3 * BYTES, MAP_PRIVATE))
DEFINE_SITE(never_touched, malloc(64 << 20))

static void family(void)
{
	void *block = touch(plain_site(NULL));
	void *obstacle = touch(zeroed_site(NULL));
	block = touch(grown_array_site(touch(grown_site(block))));
	volatile size_t too_much = SIZE_MAX / 4;
	EXPECT(!realloc(keep(block), too_much));
	free(touch(block));
	free(obstacle);
	free(touch(page_sized_site(NULL)));
	free(touch(line_sized_site(NULL)));
	free(touch(portable_site(NULL)));
	free(touch(paged_site(NULL)));
	munmap(touch(moved_site(touch(mapped_site(NULL)))), 100 * BYTES);
}

static void totals(void)
{
	void *blocks[3];
	for (volatile int round = 0; round < 5; round++) {
		for (volatile int i = 0; i < 3; i++)
			blocks[i] = first_site(NULL);
		touch(blocks[0]);
		for (int i = 0; i < 3; i++)
			free(blocks[i]);
	}
	free(never_touched(NULL));
}

SITE void *xmalloc(size_t size)
{
	return keep(malloc(size));
}

DEFINE_SITE(first_caller, xmalloc(BYTES))
DEFINE_SITE(second_caller, xmalloc(BYTES))

/* With alloca and an over-aligned variable, gcc finds the frame through a DWARF expression. */
static void *xcalloc(size_t size) __attribute__((noinline));
static void *xcalloc(size_t size)
{
	_Alignas(128) char aligned[128];
	keep(aligned);
	keep(__builtin_alloca(size / 64));
	return keep(xmalloc(size));
}

DEFINE_SITE(third_caller, xcalloc((size_t)keep((void *)BYTES)))

static void wrappers(void)
{
	for (int i = 0; i < 3; i++) {
		free(touch(first_caller(NULL)));
		free(touch(second_caller(NULL)));
		free(touch(third_caller(NULL)));
	}
}

static void forks(void)
{
	void *inherited = first_site(NULL), *shared = shared_site(NULL);
	for (int raw = 0; raw < 2; raw++) {
		pid_t child = raw ? (pid_t)syscall(SYS_fork) : fork();
		if (child == 0) {
			touch(shared);
			free(touch(inherited));
			EXPECT(touch(second_site(NULL)) == inherited);
			_exit(0);
		}
		await_success(child);
	}
	touch(inherited);
	touch(shared);
}

static void new_pid_namespace(void)
{
	void *inherited = first_site(NULL), *mapping = mapped_site(NULL);
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
		exit(77);
	pid_t child = fork();
	if (child == 0) {
		free(inherited);
		touch(second_site(NULL));
		munmap(mapping, BYTES);
		_exit(0);
	}
	await_success(child);
	touch(inherited);
	touch(mapping);
}

static void mappings(void)
{
	char *start = large_mapping(NULL);
	munmap(start + BYTES, BYTES);
	touch(start);
	touch(start + 2 * BYTES);
	int file = open("mapped", O_RDWR | O_CREAT, 0600);
	EXPECT(ftruncate(file, BYTES) == 0);
	touch(mmap(start, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file, 0));
}

DEFINE_SITE(clearing_site, calloc(1, 100 * PAGE))

/* calloc and realloc fill their blocks before anyone else knows the address. */
static void filling(void)
{
	mallopt(M_MMAP_THRESHOLD, 16 << 20);
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
	char *block = keep(malloc(200 * PAGE)), *obstacle = keep(malloc(PAGE));
	free(block);
	free(grown_site(clearing_site(NULL)));
	free(obstacle);
}

static void *allocate_in_thread(void *old)
{
	free(old);
	return touch(first_site(NULL));
}

/* More threads than the tracker has chunks, each freeing what the one before allocated. */
static void many_threads(void)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 16384);
	void *block = NULL;
	for (int i = 0; i < 9000; i++) {
		pthread_t thread;
		EXPECT(pthread_create(&thread, &small, allocate_in_thread, block) == 0);
		pthread_join(thread, &block);
	}
}

static uint64_t cpu_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#define DEFINE_USER(name)                                                                          \
	SITE void name(volatile long *block)                                                       \
	{                                                                                          \
		for (uint64_t end = cpu_ns() + 500 * 1000; cpu_ns() < end;)                        \
			for (size_t i = 0; i < BYTES / sizeof(*block); i++)                        \
				__atomic_add_fetch(&block[i], __LINE__, __ATOMIC_RELAXED);         \
	}
DEFINE_USER(use_first)
DEFINE_USER(use_second)

/* One address changes hands 2,000 times a second. */
static void reuse(void)
{
	for (int i = 0; i < 1000; i++) {
		void *first = first_site(NULL);
		uintptr_t address = (uintptr_t)keep(first);
		use_first(first);
		free(first);
		void *second = second_site(NULL);
		EXPECT((uintptr_t)second == address);
		use_second(second);
		free(second);
	}
}

static void await_line(void)
{
	puts("ready");
	fflush(stdout);
	EXPECT(getchar() == '\n');
}

/* The test stops or kills the recorder between the first two lines. */
static void flood(void)
{
	void *kept = plain_site(NULL), *spacer = zeroed_site(NULL), *block = first_site(NULL);
	touch(block);
	await_line();
	for (int i = 0; i < 2000000; i++)
		free(keep(malloc(24)));
	uintptr_t address = (uintptr_t)keep(block);
	free(block);
	block = second_site(NULL);
	EXPECT((uintptr_t)block == address);
	await_line();
	touch(block);
	touch(kept);
	free(spacer);
	touch(paged_site(NULL));
}

int main(int count, char **arguments)
{
	(void)count;
	static const struct scenario scenarios[] = {
		{ "family", family },
		{ "totals", totals },
		{ "wrappers", wrappers },
		{ "forks", forks },
		{ "mappings", mappings },
		{ "filling", filling },
		{ "threads", many_threads },
		{ "reuse", reuse },
		{ "flood", flood },
		{ "namespace", new_pid_namespace },
		{ NULL },
	};
	return run_scenario(scenarios, arguments);
}
