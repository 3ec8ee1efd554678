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
	SESSIONS = 1 << 19,
	THREADS = 2,
	DEFAULT_LOOKUPS = 30000000,
};

#ifndef REORDERED
struct session {
	uint64_t id;
	char user[56];
	uint32_t flags;
	struct session *next;
	uint64_t expires;
	char agent[96];
	uint64_t quota;
};
#else
struct session {
	uint64_t id;
	uint64_t expires;
	uint64_t quota;
	struct session *next;
	uint32_t flags;
	char user[56];
	char agent[96];
};
#endif

static struct session *buckets[SESSIONS];
static long lookups = DEFAULT_LOOKUPS;

static struct session **bucket_of(uint64_t id)
{
	return &buckets[id * 0x9e3779b1 % SESSIONS];
}

static struct session *table_build(void)
{
	struct session *sessions = aligned_alloc(64, SESSIONS * sizeof(*sessions));
	for (uint64_t id = 0; sessions && id < SESSIONS; id++) {
		sessions[id] = (struct session){ .id = id, .expires = UINT64_MAX, .quota = id % 8 };
		sessions[id].next = *bucket_of(id);
		*bucket_of(id) = &sessions[id];
	}
	return sessions;
}

static uint64_t quota_of(uint64_t id, uint64_t now)
{
	const struct session *session = *bucket_of(id);
	while (session && session->id != id)
		session = session->next;
	if (!session || session->expires < now)
		return 0;
	return session->quota;
}

static void *serve(void *argument)
{
	uint64_t *result = argument, request = *result, total = 0;
	for (long now = 0; now < lookups; now++) {
		request = request * 6364136223846793005 + 1442695040888963407;
		total += quota_of((request >> 32) % SESSIONS, (uint64_t)now);
	}
	*result = total;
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
	uint64_t results[THREADS], total = 0;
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
		total += results[i];
	}
	printf("%ld lookups, total quota %llu\n", lookups * THREADS, (unsigned long long)total);
	free(sessions);
	return 0;
}
