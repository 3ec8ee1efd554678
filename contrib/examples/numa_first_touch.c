/*
 * The commonest NUMA fault. Linux puts a page on the node of the thread that first writes it, so an
 * array that the main thread fills ends up on one node, far from the workers on the others.
 *
 *   loadstone record -- ./numa_first_touch            has the fault
 *   loadstone record -- ./numa_first_touch parallel   has the fix
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	CELLS = 8 << 20,
	STEPS = 50,
};

struct worker {
	pthread_t thread;
	long *cells;
	size_t count;
	int cpu;
	bool fills;
};

static void pin_to(int cpu)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void fill(long *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cells[i] = (long)i;
}

__attribute__((noinline)) static void advance(long *cells, size_t count)
{
	for (size_t i = 0; i < count; i += 8)
		cells[i]++;
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	pin_to(worker->cpu);
	if (worker->fills)
		fill(worker->cells, worker->count);
	for (int step = 0; step < STEPS; step++)
		advance(worker->cells, worker->count);
	return NULL;
}

int main(int argc, char **argv)
{
	bool parallel = argc > 1 && strcmp(argv[1], "parallel") == 0;
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return 1;
	static struct worker workers[CPU_SETSIZE];
	int count = 0;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			workers[count++].cpu = cpu;
	pin_to(workers[0].cpu);

	long *grid = malloc(CELLS * sizeof(*grid));
	if (!grid)
		return 1;
	if (!parallel)
		fill(grid, CELLS);

	for (int i = 0; i < count; i++) {
		workers[i].count = CELLS / count;
		workers[i].cells = grid + i * workers[i].count;
		workers[i].fills = parallel;
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			exit(1);
	}
	for (int i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
	printf("%ld\n", grid[0]);
	free(grid);
	return 0;
}
