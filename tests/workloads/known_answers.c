/*
 * known_answers MODE MILLISECONDS [fault]: accesses that every source can see, with known answers.
 *
 * PEBS samples only slow loads, so the data is flushed from the caches before it is read. A
 * stand-in PMU samples only page faults, so with `fault` its pages are dropped instead.
 */
#include <numa.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define ALONE static __attribute__((noinline))

enum {
	PAGE = 4096,
	MANY_ACCOUNTS = 1 << 16,
	FEW_ACCOUNTS = 1 << 10, /* a block of these comes from the heap, and is used for 0.2 ms */
	SCATTER = 1229,		/* so that no prefetcher guesses the next one */
};

struct account {
	long id, opened;
	volatile long balance;
	char owner[40];
};

static _Alignas(PAGE) struct counters {
	long left, right;
	char gap[128 - 2 * sizeof(long)];
	long far;
	char rest_of_page[PAGE - 128 - sizeof(long)];
} counters;

static bool faulting;
static double deadline_ms;

static double now_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

ALONE void chill(struct account *accounts, size_t count)
{
	if (faulting) {
		char *first_page = (char *)accounts + -(uintptr_t)accounts % PAGE;
		madvise(first_page, count * sizeof(*accounts) - PAGE, MADV_DONTNEED);
		return;
	}
#ifdef __x86_64__
	for (size_t i = 0; i < count; i++)
		__builtin_ia32_clflush((const void *)&accounts[i].balance);
	__builtin_ia32_mfence();
#endif
}

/* Each balance is 0, and adding it makes the next load wait. A fault must write to get a page. */
#define VISIT(accounts, count)                                                                     \
	do {                                                                                       \
		chill(accounts, count);                                                            \
		for (size_t step = 0, i = 0, writes = faulting; step < (count); step++) {          \
			if (writes)                                                                \
				(accounts)[i].balance = 0;                                         \
			i = (i * SCATTER + 1 + (size_t)(accounts)[i].balance) % (count);           \
		}                                                                                  \
	} while (0)

ALONE void audit(struct account *accounts)
{
	for (size_t i = 0; i < MANY_ACCOUNTS; i++)
		accounts[i].balance = 0;
	while (now_ms() < deadline_ms)
		VISIT(accounts, MANY_ACCOUNTS);
}

ALONE int hot_field(void)
{
	struct account *accounts = aligned_alloc(PAGE, MANY_ACCOUNTS * sizeof(*accounts));
	if (!accounts)
		return 1;
	audit(accounts);
	free(accounts);
	return 0;
}

/* Prints the node that holds the accounts. */
ALONE int remote(void)
{
	int here = numa_available() < 0 ? -1 : numa_node_of_cpu(sched_getcpu());
	for (int node = 0; here >= 0 && node <= numa_max_node(); node++) {
		if (node == here || !numa_bitmask_isbitset(numa_all_nodes_ptr, (unsigned)node))
			continue;
		struct account *accounts =
			numa_alloc_onnode(MANY_ACCOUNTS * sizeof(*accounts), node);
		if (!accounts || numa_run_on_node(here))
			return 1;
		printf("%d\n", node);
		audit(accounts);
		break;
	}
	return 0;
}

#define TAKE_TURN(name)                                                                            \
	ALONE void name(void)                                                                      \
	{                                                                                          \
		struct account *accounts = malloc(FEW_ACCOUNTS * sizeof(*accounts));               \
		if (!accounts)                                                                     \
			return;                                                                    \
		for (size_t i = 0; i < FEW_ACCOUNTS; i++)                                          \
			accounts[i].balance = 0;                                                   \
		VISIT(accounts, FEW_ACCOUNTS);                                                     \
		free(accounts);                                                                    \
		__asm__ volatile("# " #name); /* or the two would be folded into one */            \
	}
TAKE_TURN(first_site)
TAKE_TURN(second_site)

static int reuse(void)
{
	while (now_ms() < deadline_ms) {
		first_site();
		second_site();
	}
	return 0;
}

ALONE void *count(void *counter)
{
	while (now_ms() < deadline_ms) {
		for (int i = faulting ? 1 : 1000; i; i--)
			__atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
		if (faulting)
			madvise(&counters, PAGE, MADV_DONTNEED);
	}
	return NULL;
}

static int count_in_two_threads(long *others)
{
	pthread_t other;
	if (pthread_create(&other, NULL, count, others))
		return 1;
	count(&counters.left);
	return pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	faulting = argc > 3;
	deadline_ms = now_ms() + atof(argv[2]);
	if (strcmp(argv[1], "hot_field") == 0)
		return hot_field();
	if (strcmp(argv[1], "remote") == 0)
		return remote();
	if (strcmp(argv[1], "reuse") == 0)
		return reuse();
	return count_in_two_threads(strcmp(argv[1], "padded") == 0 ? &counters.far
								   : &counters.right);
}
