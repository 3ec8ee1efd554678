/* Stacks of many shapes, for a build without frame pointers. Usage: stacks SHAPE LAPS [wait] */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

enum {
	PAGES = 50,
	PAGE_BYTES = 4096,
};

volatile long counter;
static volatile unsigned long sink;
static long laps;

/* Faults, writes a variable and takes time, so that every source has something to sample. */
KEEP static void work(void)
{
	char *pages = mmap(NULL, PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int page = 0; page < PAGES; page++) {
		pages[page * PAGE_BYTES] = 1;
		counter = page;
		for (long lap = 0; lap < laps / PAGES; lap++)
			sink = sink * sink + lap;
	}
}

/* Its stack is realigned, so only an expression finds its caller. */
KEEP static void realigned(int bytes)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *variable = __builtin_alloca(bytes);
	aligned[0] = variable[0] = 1;
	work();
	sink += aligned[0] + variable[0];
}

KEEP static void *outer(void *unused)
{
	realigned(100);
	sink++;
	return unused;
}

KEEP static void handler(int number)
{
	outer(NULL);
	sink += number;
}

KEEP static void interrupted(void)
{
	raise(SIGUSR1);
	sink++;
}

KEEP static void descend(int depth)
{
	volatile char frame[1000];
	frame[0] = 1;
	if (depth)
		descend(depth - 1);
	else
		work();
	sink += frame[0];
}

KEEP static long leaf(long value)
{
	return value * value % 1000003;
}

/* Nearly all of its time is in prologues, epilogues, PLT stubs and the vdso. */
KEEP static long brief(long lap)
{
	struct timespec now = { 0 };
	long first = leaf(lap), second = leaf(first), third = (long)strlen((char *)&now);
	if (lap % 4 == 0)
		clock_gettime(CLOCK_MONOTONIC, &now);
	return leaf(third) * first + second * now.tv_nsec + lap;
}

KEEP static void call_often(void)
{
	for (long lap = 0; lap < laps; lap++)
		sink += brief(lap);
}

int main(int count, char **words)
{
	laps = atol(words[2]);
	if (count > 3 && (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
		return 1;
	pthread_t thread;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	if (!strcmp(words[1], "thread"))
		return pthread_create(&thread, NULL, outer, NULL) || pthread_join(thread, NULL);
	if (!strcmp(words[1], "signal"))
		interrupted();
	else if (!strcmp(words[1], "deep"))
		descend(45);
	else if (!strcmp(words[1], "calls"))
		call_often();
	else
		outer(NULL);
	return 0;
}
