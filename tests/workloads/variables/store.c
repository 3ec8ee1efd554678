/*
 * A key-value store with an allocator of its own, whose entries, values and buckets share its
 * memory. With an argument, that many processes run it side by side until stdin ends.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum {
	KEYS = 1 << 17,
	ROUNDS = 1500000,
	CHUNK_BYTES = 48 << 20,
};

struct value {
	long uses;
	double weight;
	char rest[80];
};

struct entry {
	long key;
	struct value *value;
	char rest[112];
};

struct store {
	struct entry **buckets;
	float *scores;
};

static char *next;

APART static void *take(size_t bytes)
{
	return (next += bytes) - bytes;
}

APART static void load(struct store *store)
{
	store->scores = take((size_t)KEYS * 16 * sizeof(float));
	store->buckets = take((size_t)KEYS * 8 * sizeof(struct entry *));
	for (long i = 0; i < KEYS; i++) {
		struct entry *entry = store->buckets[i * 8] = take(sizeof(*entry));
		entry->key = i;
		entry->value = take(sizeof(*entry->value));
	}
	/* A value beside its entry would come into the cache with it, and get few samples. */
	for (long i = 0; i < KEYS / 2; i++) {
		struct entry *a = store->buckets[i * 8], *b = store->buckets[(i + KEYS / 2) * 8];
		struct value *value = a->value;
		a->value = b->value;
		b->value = value;
	}
}

APART static unsigned long serve(const struct store *store, unsigned long x)
{
	for (long i = 0; i < ROUNDS; i++) {
		x = x * 6364136223846793005UL + 1;
		const struct entry *entry = store->buckets[(x >> 47) * 8];
		x += (unsigned long)entry->value->uses++;
		for (int j = 0; j < 4; j++)
			x = x * 31 + (unsigned long)store->scores[x >> 43];
	}
	return x;
}

int main(int argc, char **argv)
{
	long workers = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	while (workers > 1 && fork() > 0)
		workers--;
	struct store store;
	next = workers ? sbrk(CHUNK_BYTES) : calloc(1, CHUNK_BYTES);
	load(&store);
	unsigned long x = 1;
	puts("ready");
	fflush(stdout);
	do
		x = serve(&store, x);
	while (workers && !poll(&(struct pollfd){ .events = POLLIN }, 1, 0));
	while (wait(NULL) > 0)
		;
	return x == 0;
}
