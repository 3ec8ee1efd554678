/*
 * For the three-node guest, with automatic balancing on. Two arrays are filled on node 0. Once a
 * line of input has come, `settler` is used from node 1, and `bouncer` from each node in turn. Each
 * turn lasts until the kernel has moved the pages.
 */
#include <numaif.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "numa/outlast_recorder.h"
#include "numa/pin_to.h"

#define STEP __attribute__((noinline)) static

enum {
	PAGE = 4096,
	PAGES = 512,
	LEAST_ROUNDS = 10, /* for it to get samples */
	MOST_SECONDS = 100,
};

char settler[PAGES * PAGE] __attribute__((aligned(PAGE)));
char bouncer[PAGES * PAGE] __attribute__((aligned(PAGE)));

STEP void fill(volatile char *bytes)
{
	for (size_t at = 0; at < sizeof(settler); at += PAGE)
		bytes[at] = 1;
}

static int count_on(char *bytes, int node)
{
	void *pages[PAGES];
	int nodes[PAGES], count = 0;
	for (size_t i = 0; i < PAGES; i++)
		pages[i] = bytes + i * PAGE;
	if (move_pages(0, PAGES, pages, NULL, nodes, 0))
		abort();
	for (size_t i = 0; i < PAGES; i++)
		count += nodes[i] == node;
	return count;
}

/* An emulator takes interrupts only after a branch, so the access is fused with one. */
STEP void pull(char *bytes, int node)
{
	pin_to(node);
	for (int round = 0; round < LEAST_ROUNDS || count_on(bytes, node) < PAGES; round++)
		for (size_t at = 0; at < 20 * sizeof(settler); at += 64)
			__asm__ volatile("addb $1, %0; je 1f; nop; 1:"
					 : "+m"(bytes[at % sizeof(settler)]));
}

int main(int argc, char **argv)
{
	(void)argv;
	alarm(MOST_SECONDS);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	pin_to(0);
	fill(settler);
	fill(bouncer);
	puts("filled");
	fflush(stdout);
	getchar();
	pull(settler, 1);
	if (argc > 1) { /* it is attached to */
		puts("pulled");
		fflush(stdout);
		return getchar() != EOF;
	}
	pull(bouncer, 1);
	pull(bouncer, 0);
	outlast_recorder();
	return 0;
}
