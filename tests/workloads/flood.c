/*
 * flood FAULTS [MAPS [wait]]: faults on one global as fast as it can, making MAPS mappings on the
 * way, and prints the kernel's own count of the faults that it took meanwhile. With "wait" it
 * prints "ready" and reads a line before, and another after. If that is "+", it floods again.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
	PAGE = 4096,
	PAGES = 4096
};

volatile char arena[PAGES][PAGE] __attribute__((aligned(PAGE)));

static long faults_so_far(void)
{
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt;
}

static void flood(long faults, long maps)
{
	for (long i = 0; i < faults; i++) {
		if (i && i % PAGES == 0)
			madvise((void *)arena, sizeof(arena), MADV_DONTNEED);
		arena[i % PAGES][0] = 1;
		if (i < maps)
			munmap(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			       PAGE);
	}
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	long faults = atol(argv[1]), maps = argc > 2 ? atol(argv[2]) : 0;
	madvise((void *)arena, sizeof(arena), MADV_NOHUGEPAGE);
	setvbuf(stdout, NULL, _IOLBF, 0);
	/* A rehearsal, so that nothing but the flood faults later. */
	long before = faults_so_far();
	flood(argc > 3, argc > 3);
	if (argc > 3) {
		printf("ready %ld\n", before);
		getchar();
	}
	do {
		madvise((void *)arena, sizeof(arena), MADV_DONTNEED);
		before = faults_so_far();
		flood(faults, maps);
		printf("%ld\n", faults_so_far() - before);
	} while (argc > 3 && getchar() == '+' && getchar() == '\n');
	return 0;
}
