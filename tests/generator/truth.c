/* TRUTH_FILE names the output. TRUTH_SOURCE names the source that samples the program. */
#include "truth.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	PHASE_NS = 6 * 1000 * 1000, /* of CPU time, under the timer */
	PASSES = 2,		    /* under the other sources */
};

enum note {
	NOTE_SIZE,
	NOTE_MEMBER,
	NOTE_PART,
	NOTE_BEGIN,
	NOTE_END,
};

static FILE *output;
static const char *source;

__attribute__((constructor)) static void start(void)
{
	const char *path = getenv("TRUTH_FILE");
	source = getenv("TRUTH_SOURCE") ?: "timer";
	output = fopen(path ?: "/dev/null", "w");
	if (!output) {
		perror(path);
		exit(1);
	}
}

static uint64_t now_ns(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void note(enum note kind, long id, uint64_t place, uint64_t bytes)
{
	uint64_t words[] = { kind, (uint64_t)id, place, bytes, now_ns(CLOCK_MONOTONIC) };
	if (fwrite(words, sizeof(words), 1, output) != 1)
		abort();
}

void truth_size(long record, unsigned long bytes)
{
	note(NOTE_SIZE, record, 0, bytes);
}

void truth_member(long member, unsigned long offset, unsigned long bytes)
{
	note(NOTE_MEMBER, member, offset, bytes);
}

void truth_bits(long member, const void *object, unsigned long bytes)
{
	const char *byte = object;
	unsigned long first = 0;
	while (!byte[first])
		first++;
	while (!byte[bytes - 1])
		bytes--;
	truth_member(member, first, bytes - first);
}

void truth_part(long part, const void *start, unsigned long bytes)
{
	note(NOTE_PART, part, (uintptr_t)start, bytes);
}

/* A fork write-protects every page, so the next write to each faults though it is not the first. */
static void arm_faults(void)
{
	pid_t child = fork();
	if (!child)
		_exit(0);
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		abort();
}

int truth_again(long phase)
{
	static long passes;
	static uint64_t deadline_ns;
	uint64_t cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
	if (!passes) {
		deadline_ns = cpu_ns + PHASE_NS;
		note(NOTE_BEGIN, phase, 0, 0);
	} else if (strcmp(source, "timer") == 0 ? cpu_ns > deadline_ns : passes == PASSES) {
		note(NOTE_END, phase, 0, 0);
		passes = 0;
		return 0;
	} else if (strcmp(source, "faults") == 0) {
		arm_faults();
	}
	passes++;
	return 1;
}

long truth_hide(long number)
{
	return number;
}

static void *call(void *function)
{
	((void (*)(void))function)();
	return NULL;
}

void truth_on_thread(void (*function)(void))
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, call, (void *)function) || pthread_join(thread, NULL))
		abort();
}
