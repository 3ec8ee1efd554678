/*
 * A chase through one mapping whose lower half is on huge pages. With an argument, it first
 * waits for a line. It prints the address at which the halves meet.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum {
	LINKS = 16 << 20
};

int main(int argc, char **argv)
{
	(void)argv;
	unsigned *links = aligned_alloc(2 << 20, LINKS * sizeof(*links));
	/* The upper half is filled before the advice, and so keeps its small pages. */
	madvise(links, LINKS * sizeof(*links), MADV_NOHUGEPAGE);
	for (unsigned i = LINKS; i--;) {
		if (i == LINKS / 2 - 1)
			madvise(links, LINKS / 2 * sizeof(*links), MADV_HUGEPAGE);
		links[i] = (i * 1664525 + 1013904223) % LINKS;
	}
	printf("%lu\n", (unsigned long)(links + LINKS / 2));
	fflush(stdout);
	if (argc > 1)
		getchar();
	unsigned at = 0;
	/* So long that even a slow recorder gets to see the mapping filled. */
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		for (int i = 0; i < 100000; i++)
			at = links[at];
	return at == LINKS;
}
