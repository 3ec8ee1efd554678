/*
 * Structs whose hot fields are known: structs awkward | diluted | compact | padded.
 * Each walk is a chain of loads that miss the cache, so every hot field gets its share of time.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	COUNT = 1 << 17,
	UNUSED_BYTES = 8 << 20,
};

struct pair {
	short low;
	int high;
};

struct awkward {
	char tag; /* hot */
	long double precise;
	unsigned ready : 1, level : 12;
	char name[45];
	short kind; /* hot */
	struct pair pairs[7];
	char flag;
	uint64_t key; /* hot */
	double weights[5];
	_Alignas(32) char block[32];
};

struct compact {
	uint64_t key, value; /* hot */
	char rest[112];
};

struct padded {
	atomic_long first;
	char gap[120];
	atomic_long second;
};

struct awkward awkwards[COUNT];
struct compact compacts[COUNT];
struct padded counters;
void *volatile kept;

static int has_time_left(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec == 0 && used.tv_nsec < 250000000;
}

static uint64_t next(uint64_t state)
{
	return state * 6364136223846793005 + 1442695040888963407;
}

#define READ(array, field)                                                                         \
	(state = next(state + *(volatile __typeof__((array)->field) *)&(array)[state >> 47].field))

static void *count(void *counter)
{
	while (has_time_left())
		for (int i = 0; i < 100000; i++)
			atomic_fetch_add((atomic_long *)counter, 1);
	return NULL;
}

__attribute__((noinline)) static void reserve_unused(void)
{
	kept = malloc(UNUSED_BYTES);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	uint64_t state = 1;
	reserve_unused();
	if (strcmp(mode, "padded") == 0) {
		pthread_t other;
		if (pthread_create(&other, NULL, count, &counters.second))
			return 1;
		count(&counters.first);
		return pthread_join(other, NULL);
	}
	int diluted = strcmp(mode, "diluted") == 0;
	int awkward = diluted || strcmp(mode, "awkward") == 0;
	for (int i = 0; i < COUNT; i++)
		*(awkward ? &awkwards[i].key : &compacts[i].key) = (uint64_t)i;
	while (has_time_left()) {
		for (int i = 0; awkward && i < 10000; i++) {
			READ(awkwards, tag);
			READ(awkwards, kind);
			READ(awkwards, key);
		}
		for (int i = 0; diluted && i < 700; i++)
			READ(awkwards, pairs[3].high);
		for (int i = 0; !awkward && i < 10000; i++) {
			READ(compacts, key);
			READ(compacts, value);
		}
	}
	return 0;
}
