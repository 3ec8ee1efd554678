/*
 * addressing KERNEL MILLISECONDS: spends that much CPU time on one way of reaching memory, or with
 * "all" goes through every one for the oracle.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#define KERNEL __attribute__((noinline)) static void
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

enum {
	LARGE_WORDS = 1 << 23,
	SMALL_WORDS = 1 << 7,
	NODES = 1 << 19,
};

struct node {
	long key;
	struct node *next;
	char rest[48];
};

uint64_t large[LARGE_WORDS], small[SMALL_WORDS];
struct node nodes[NODES];
long counter;
__thread uint64_t per_thread[SMALL_WORDS];

static uint64_t next_random(uint64_t state)
{
	return state * 6364136223846793005 + 1442695040888963407;
}

static void fill_large(void)
{
	memset(large, 1, sizeof(large));
}

/* Each miss depends on the one before, and has a cached access on either side. */
KERNEL miss(long rounds)
{
	static uint64_t kept;
	uint64_t state = kept;
	volatile uint64_t *near = small, *far = large;
	for (long i = 0; i < rounds; i++) {
		state = next_random(state + near[i % SMALL_WORDS]);
		state += far[state >> 41];
		state += near[state % SMALL_WORDS];
	}
	kept = state;
}

static void link_nodes(void)
{
	for (size_t i = 0; i < NODES; i++)
		nodes[i].next = &nodes[next_random(i) % NODES];
}

KERNEL chase(long rounds)
{
	static struct node *kept = nodes;
	struct node *node = kept;
	for (long i = 0; i < rounds; i++)
		node = node->next;
	kept = node;
}

/* The miss is in a comparison, which the CPU may fuse with its branch. */
KERNEL compare(long rounds)
{
	static uint64_t kept;
	uint64_t state = kept;
	for (long i = 0; i < rounds; i++) {
		state = next_random(state);
		if (large[state >> 41] == 42)
			abort();
	}
	kept = state;
}

/* Unoptimised, it keeps the pointer below the stack pointer and loads over it. */
KERNEL by_pointer(long rounds)
{
	static uint64_t state;
	const uint64_t *words = large;
	for (long i = 0; i < rounds; i++) {
		state = state * 6364136223846793005 + 1;
		state += words[state >> 41];
	}
}

KERNEL thread_local(long rounds)
{
	for (long i = 0; i < rounds; i++)
		((volatile uint64_t *)per_thread)[per_thread[0] % SMALL_WORDS]++;
}

/* Unrolled, because a sample at the head of a loop has two ways in and so cannot be `exact`. */
KERNEL locked(long rounds)
{
#pragma GCC unroll 16
	for (long i = 0; i < rounds; i++)
		__atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);
}

KERNEL arithmetic(long rounds)
{
	uint64_t state = (uint64_t)rounds;
	for (long i = 0; i < rounds; i++)
		state = next_random(state) ^ state >> 7;
	KEEP(state);
}

__attribute__((noinline)) static long fibonacci(long n)
{
	long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	KEEP(sum);
	return sum;
}

KERNEL calls(long rounds)
{
	for (long i = 0; i < rounds; i += 16)
		KEEP(fibonacci(3 + i % 3));
}

__attribute__((noinline)) static void store_once(void)
{
	counter = 1;
}

/* In these two, no file says where the calls lead. */
KERNEL pointer_calls(long rounds)
{
	static void (*callee)(void);
	callee = store_once;
#pragma GCC unroll 16
	for (long i = 0; i < rounds; i++) {
		KEEP(&callee);
		callee();
	}
}

KERNEL library_calls(long rounds)
{
#pragma GCC unroll 16
	for (long i = 0; i < rounds; i++)
		KEEP(pthread_getconcurrency());
}

/* Each case is both a table's target and the successor of a store. */
KERNEL switches(long rounds)
{
	volatile uint64_t *out = small;
	for (long i = 0; i < rounds; i++) {
		switch (next_random((uint64_t)i) >> 61) {
		case 0:
			out[1] = 0;
			__attribute__((fallthrough));
		case 1:
			out[2] = 0;
			__attribute__((fallthrough));
		case 2:
			out[3] = 0;
			__attribute__((fallthrough));
		case 3:
			out[4] = 0;
			__attribute__((fallthrough));
		case 4:
			out[5] = 0;
			__attribute__((fallthrough));
		case 5:
			out[6] = 0;
		}
	}
}

KERNEL computed_goto(long rounds)
{
	static void *const labels[] = { &&first, &&second, &&third };
	volatile uint64_t *out = small;
first:
	out[1] = 0;
second:
	out[2] = 0;
third:
	out[3] = 0;
	if (rounds-- > 0)
		goto *labels[rounds % 3];
}

__attribute__((cold, noinline)) static void seldom(void)
{
	KEEP(counter);
}

KERNEL cold_part(long rounds)
{
	volatile uint64_t *out = small;
	for (long i = 0; i < rounds; i++) {
		if (i % 2) {
			seldom();
			out[1] = 0;
		} else {
			out[2] = 0;
		}
		out[3] = 0;
	}
}

/* The C library's vector code, the vdso, and a jump that returns from setjmp. */
KERNEL library(long rounds)
{
	static char text[256] = "some text to measure", copy[256];
	static jmp_buf back;
	for (volatile long i = 0; i < rounds; i += 32) {
		struct timespec now;
		KEEP(text);
		memcpy(copy, text, 100 + strlen(text));
		KEEP(copy);
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
		if (!setjmp(back))
			longjmp(back, 1);
	}
}

#ifdef __x86_64__
/* The index comes from memory, and the access overwrites it. */
KERNEL indirect(long rounds)
{
	static uint64_t kept;
	uint64_t state = kept, word;
	for (long i = 0; i < rounds; i++) {
		state = next_random(state);
		small[0] = state >> 41;
		__asm__ volatile("mov (%1), %0; mov (%2,%0,8), %0"
				 : "=&r"(word)
				 : "r"(small), "r"(large)
				 : "memory");
	}
	kept = state;
}

KERNEL strings(long rounds)
{
	void *to = large;
	size_t count = (size_t)rounds;
	__asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(1) : "memory");
}

KERNEL generated(long rounds)
{
	/* 1: lock incq (%rdi); dec %rsi; jne 1b; ret */
	static const uint8_t loop[] = {
		0xf0, 0x48, 0xff, 0x07, 0x48, 0xff, 0xce, 0x75, 0xf7, 0xc3
	};
	static void *page;
	if (!page) {
		page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(page, loop, sizeof(loop));
		mprotect(page, 4096, PROT_READ | PROT_EXEC);
	}
	((void (*)(long *, long))page)(&counter, rounds);
}
#endif

static const struct kernel {
	const char *name;
	void (*run)(long rounds);
	void (*prepare)(void);
} kernels[] = {
	{ "miss", miss, fill_large },
	{ "compare", compare, fill_large },
	{ "by_pointer", by_pointer, fill_large },
	{ "chase", chase, link_nodes },
	{ "thread_local", thread_local },
	{ "locked", locked },
	{ "arithmetic", arithmetic },
	{ "calls", calls },
	{ "pointer_calls", pointer_calls },
	{ "library_calls", library_calls },
	{ "switches", switches },
	{ "computed_goto", computed_goto },
	{ "cold_part", cold_part },
	{ "library", library },
#ifdef __x86_64__
	{ "indirect", indirect, fill_large },
	{ "strings", strings },
	{ "generated", generated },
#endif
	{ NULL },
};

static volatile sig_atomic_t is_over;

static void end_run(int signal)
{
	(void)signal;
	is_over = 1;
}

/*
 * A signal ends the run, because polling the CPU clock takes a system call. A busy machine switches
 * tasks just there, so the oracle would mostly find the program in that call and not in the loop
 * that it is to judge.
 */
static void end_after(long milliseconds)
{
	/* A timer of zero would never fire, hence the extra microsecond. */
	struct itimerval timer = { .it_value = { milliseconds / 1000,
						 milliseconds % 1000 * 1000 + 1 } };
	signal(SIGPROF, end_run);
	setitimer(ITIMER_PROF, &timer, NULL);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	const struct kernel *chosen = kernels;
	while (chosen->name && strcmp(chosen->name, argv[1]) != 0)
		chosen++;
	if (!chosen->name && strcmp(argv[1], "all") != 0)
		return 2;
	if (chosen->prepare)
		chosen->prepare();
	nodes[0].next = nodes[0].next ? nodes[0].next : nodes;

	end_after(atol(argv[2]));
	while (!is_over) {
		if (chosen->name)
			chosen->run(100000);
		for (int i = 0; !chosen->name && i < 1000; i++)
			for (const struct kernel *each = kernels; each->name; each++)
				each->run(12);
	}
	return 0;
}
