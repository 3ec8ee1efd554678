/*
 * A session cache whose lookups touch three cache lines of each entry, where one would do.
 * docs/hot-structure.md finds that out, and -DREORDERED builds the fix.
 *
 *	hash_table [LOOKUPS_PER_THREAD]
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	SESSIONS = 1 << 20,
	BUCKETS = SESSIONS / 4,
	THREADS = 2,
	NOW = 0,
	DEFAULT_LOOKUPS = 3000000,
};

#ifndef REORDERED
struct session {
	uint64_t id;
	char user[56];
	uint32_t flags;
	uint64_t created;
	uint64_t expires;
	char agent[96];
	struct session *next;
};
#else
struct session {
	uint64_t id;
	uint64_t expires;
	struct session *next;
	uint64_t created;
	uint32_t flags;
	char user[56];
	char agent[96];
};
#endif

static struct session *buckets[BUCKETS];
static long lookups = DEFAULT_LOOKUPS;

static uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
	return x ^ x >> 29;
}

static struct session *table_build(void)
{
	struct session *sessions = aligned_alloc(64, SESSIONS * sizeof(*sessions));
	for (uint64_t id = 0; sessions && id < SESSIONS; id++) {
		struct session **bucket = &buckets[mix(id) % BUCKETS];
		sessions[id] = (struct session){ .id = id, .expires = id % 8, .next = *bucket };
		*bucket = &sessions[id];
	}
	return sessions;
}

static const struct session *table_find(uint64_t id, uint64_t now)
{
	for (const struct session *s = buckets[mix(id) % BUCKETS]; s; s = s->next)
		if (s->expires > now && s->id == id)
			return s;
	return NULL;
}

static void *serve(void *argument)
{
	uint64_t *result = argument, found = 0, request = *result;
	for (long i = 0; i < lookups; i++) {
		const struct session *session = table_find(request % SESSIONS, NOW);
		found += session != NULL;
		/* Each answer decides the next request. */
		request = mix(request + found + (uint64_t)i);
	}
	*result = found;
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		lookups = atol(argv[1]);
	struct session *sessions = table_build();
	if (!sessions) {
		perror("hash_table");
		return 1;
	}
	pthread_t threads[THREADS];
	uint64_t results[THREADS], found = 0;
	for (int i = 0; i < THREADS; i++) {
		results[i] = (uint64_t)i + 1;
		int failure = pthread_create(&threads[i], NULL, serve, &results[i]);
		if (failure) {
			fprintf(stderr, "hash_table: %s\n", strerror(failure));
			return 1;
		}
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		found += results[i];
	}
	printf("found %llu of %ld sessions\n", (unsigned long long)found, lookups * THREADS);
	free(sessions);
	return 0;
}
