/*
 * Objects for `loadstone try` to fix, each beside a twin that it must leave alone. It takes:
 *
 *   pages [MIB [bound]]  prints where the kernel has each object's pages
 *   worker               the same for a block of a forked child, which ends with _exit
 *   recycled             the same for two blocks that follow each other at one address
 *   varied               frees blocks of many sizes, and holds small ones; prints its peak
 *   counters LAPS        two threads count in neighbouring blocks; prints their alignment
 *   chase MIB LAPS       follows a random cycle
 */
#include <malloc.h>
#include <numaif.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum {
	PAGE = 4096,
	GLOBAL_BYTES = 6 << 20,
	LINKS_PER_MIB = 2000,
	NODES = 3,
};

struct link {
	struct link *next;
	char payload[200];
};

#ifndef PRESET
#define PRESET 0 /* any other value puts the table into the program's file */
#endif

char table[GLOBAL_BYTES] = { [GLOBAL_BYTES / 2 + 1] = PRESET }, table_twin[GLOBAL_BYTES];

APART static void *xmalloc(size_t size)
{
	void *block = malloc(size);
	if (!block)
		abort();
	return block;
}

APART static void touch(volatile char *start, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE)
		start[at] = 1;
}

/* Whether the mapping around the address has asked for huge pages, and how many KiB it got. */
static void print_huge(const void *address)
{
	FILE *file = fopen("/proc/self/smaps", "re");
	char line[512];
	int inside = 0;
	while (file && fgets(line, sizeof(line), file)) {
		char *end;
		uintptr_t start = strtoul(line, &end, 16);
		if (*end == '-')
			inside = (uintptr_t)address >= start &&
				 (uintptr_t)address < strtoul(end + 1, NULL, 16);
		else if (inside && strncmp(line, "AnonHugePages:", 14) == 0)
			printf(" huge=%ld", strtol(line + 14, NULL, 10));
		else if (inside && strncmp(line, "VmFlags:", 8) == 0)
			printf(" advised=%d", strstr(line, " hg") != NULL);
	}
	if (file)
		fclose(file);
}

static void count_node(void *address, long *counts)
{
	int node = -1;
	if (move_pages(0, 1, &address, NULL, &node, 0) == 0 && node >= 0 && node < NODES)
		counts[node]++;
}

static void print_object(const char *name, const void *middle, const long *counts)
{
	printf("%s node0=%ld node1=%ld node2=%ld", name, counts[0], counts[1], counts[2]);
	print_huge(middle);
	puts("");
}

static void print_array(const char *name, char *start, size_t size)
{
	long counts[NODES] = { 0 };
	/* An odd number of pages, so as not to fall in with interleaving. */
	for (size_t at = PAGE; at + PAGE < size; at += 7 * (size_t)PAGE)
		count_node(start + at, counts);
	print_object(name, start + size / 2, counts);
}

static void print_list(const char *name, struct link *first)
{
	long counts[NODES] = { 0 }, index = 0;
	for (struct link *link = first; link; link = link->next)
		if (index++ % 97 == 0)
			count_node(link, counts);
	print_object(name, first, counts);
}

APART static void fill_lists(size_t count, struct link **list, struct link **list_twin)
{
	for (size_t i = 0; i < count; i++) {
		struct link *link = xmalloc(sizeof(*link));
		struct link *link_twin = xmalloc(sizeof(*link_twin));
		link->next = *list;
		link_twin->next = *list_twin;
		touch(link->payload, 1);
		touch(link_twin->payload, 1);
		*list = link;
		*list_twin = link_twin;
	}
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): what is live at the end is checked then */
APART static void show_pages(size_t size, int binds)
{
	char *array = xmalloc(size);
	char *array_twin = xmalloc(size);
	char *window = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	/* The program's own policy, which a fix has to overrule. */
	if (binds)
		mbind(window, size, MPOL_BIND, &(unsigned long){ 1 }, NODES + 1, 0);
	char *const starts[] = { array, array_twin, window, table, table_twin };
	const char *const names[] = { "array", "array_twin", "window", "table", "table_twin" };
	struct link *list = NULL, *list_twin = NULL;
	fill_lists((size >> 20) * LINKS_PER_MIB, &list, &list_twin);
	for (int i = 0; i < 5; i++)
		touch(starts[i], i < 3 ? size : MIN(size, GLOBAL_BYTES));
	for (int i = 0; i < 5; i++)
		print_array(names[i], starts[i], i < 3 ? size : MIN(size, GLOBAL_BYTES));
	print_list("link", list);
	print_list("link_twin", list_twin);
	if (table[GLOBAL_BYTES / 2 + 1] != PRESET)
		abort();
	free(array);
	munmap(window, size);
}

APART static void show_worker(size_t size)
{
	if (fork() == 0) {
		char *own = xmalloc(size);
		touch(own, size);
		print_array("own", own, size);
		fflush(stdout);
		/* As in a sandbox, it can open nothing any more. */
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 });
		_exit(0);
	}
	wait(NULL);
}

APART static void show_recycled(size_t size)
{
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);
	char *earlier = xmalloc(size);
	touch(earlier, size);
	print_array("earlier", earlier, size);
	free(earlier);
	char *later = xmalloc(size);
	touch(later, size);
	print_array("later", later, size);
}

/* The large blocks grow now and then, and the small ones of the same site stay. */
APART static void vary_sizes(void)
{
	for (size_t step = 0; step < 80; step++) {
		size_t size = step % 2 ? 200 << 10 : (2 << 20) + step / 4 * 65536;
		char *varied = xmalloc(size);
		touch(varied, size);
		if (step % 2 == 0)
			free(varied);
	}
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	printf("varied peak=%ld\n", usage.ru_maxrss);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static long laps;
static pthread_barrier_t both;

APART static void *count(void *counter)
{
	pthread_barrier_wait(&both);
	for (long i = 0; i < laps; i++)
		__atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
	return NULL;
}

APART static void count_side_by_side(void)
{
	long *counters[3];
	/* Of three neighbours, two share a line. */
	for (volatile int i = 0; i < 3; i++)
		counters[i] = calloc(1, sizeof(long));
	int first = (uintptr_t)counters[0] / 64 != (uintptr_t)counters[1] / 64;
	pthread_t thread;
	pthread_barrier_init(&both, NULL, 2);
	pthread_create(&thread, NULL, count, counters[first]);
	count(counters[first + 1]);
	pthread_join(thread, NULL);
	printf("counters apart=%d total=%ld\n",
	       (uintptr_t)counters[first] / 64 != (uintptr_t)counters[first + 1] / 64,
	       *counters[first] + *counters[first + 1]);
	for (int i = 0; i < 3; i++)
		free(counters[i]);
}

/* A generator of full period visits every line once. */
APART static void chase(size_t size)
{
	size_t count = size / 64, at = 0;
	size_t(*cycle)[8] = xmalloc(size);
	for (size_t i = 0; i < count; i++)
		cycle[i][0] = (i * 6364136223846793005 + 1442695040888963407) % count;
	for (long i = 0; i < laps && count; i++)
		at = cycle[at][0];
	printf("chase end=%zu\n", at);
	free(cycle);
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	size_t size = (argc > 2 ? strtoul(argv[2], NULL, 10) : 10) << 20;
	laps = strtol(argv[argc - 1], NULL, 10);
	if (strcmp(way, "pages") == 0)
		show_pages(size, argc > 3);
	else if (strcmp(way, "worker") == 0)
		show_worker(size);
	else if (strcmp(way, "recycled") == 0)
		show_recycled(size);
	else if (strcmp(way, "varied") == 0)
		vary_sizes();
	else if (strcmp(way, "counters") == 0)
		count_side_by_side();
	else if (strcmp(way, "chase") == 0)
		chase(size);
	else
		return 2;
	return 0;
}
