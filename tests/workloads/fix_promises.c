/*
 * Checks the allocator's promises on the blocks of one site, in several threads that pass blocks to
 * each other, and in a forked child. It aborts at the first that is broken.
 *
 *   fix_promises [ROUNDS]
 */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define CHECK(promise) ((promise) ? (void)0 : (fputs("broken: " #promise "\n", stderr), abort()))

enum way {
	BY_MALLOC,
	BY_CALLOC,
	BY_REALLOC,
	BY_REALLOCARRAY,
	BY_ALIGNED_ALLOC,
	BY_MEMALIGN,
	BY_POSIX_MEMALIGN,
	BY_VALLOC,
	BY_MMAP,
	WAYS
};

enum {
	THREADS = 3,
	SLOTS = 16,
	STEP = 509, /* between the bytes that are checked */
};

struct slot {
	pthread_mutex_t lock;
	unsigned char *start;
	size_t size;
	enum way way;
	unsigned char mark;
};

static struct slot slots[SLOTS];
static long rounds;

/* A wrapper, so that its caller's line is the site of them all. */
APART static void *xrealloc(enum way way, void *old, size_t size, size_t alignment)
{
	void *volatile block = NULL;
	if (way == BY_MALLOC)
		block = malloc(size);
	else if (way == BY_CALLOC)
		block = calloc(size, 1);
	else if (way == BY_REALLOC)
		block = realloc(old, size);
	else if (way == BY_REALLOCARRAY)
		block = reallocarray(old, 1, size);
	else if (way == BY_ALIGNED_ALLOC)
		block = aligned_alloc(alignment, (size + alignment - 1) & -alignment ?: size);
	else if (way == BY_MEMALIGN)
		block = memalign(alignment, size);
	else if (way == BY_POSIX_MEMALIGN)
		errno = posix_memalign((void **)&block, alignment, size);
	else if (way == BY_VALLOC)
		block = valloc(size);
	else
		block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);
	return block == MAP_FAILED ? NULL : block;
}

APART static void *site(enum way way, void *old, size_t size, size_t alignment)
{
	void *volatile block = xrealloc(way, old, size, alignment);
	return block;
}

static int is_all(const unsigned char *start, size_t size, unsigned char value)
{
	for (size_t at = 0; at<size; at += size> 4096 ? STEP : 1)
		if (start[at] != value)
			return 0;
	return !size || start[size - 1] == value;
}

static void release(struct slot *slot)
{
	if (slot->way == BY_MMAP)
		CHECK(munmap(slot->start, slot->size) == 0);
	else
		free(slot->start);
	slot->start = NULL;
	slot->size = 0;
}

/* Mostly small, and now and then beyond each size at which a fix changes its method. */
static size_t draw_size(unsigned *seed)
{
	int draw = rand_r(seed) % 100;
	size_t limit = draw < 50 ? 100 : draw < 80 ? 5000 : draw < 98 ? 400000 : 1000000;
	return 1 + (size_t)rand_r(seed) % limit + (draw < 99 ? 0 : 8 << 20);
}

static void renew(struct slot *slot, unsigned *seed)
{
	enum way way = (enum way)(rand_r(seed) % WAYS);
	size_t size = draw_size(seed), alignment = (size_t)16 << rand_r(seed) % 10;
	int resizes = way == BY_REALLOC || way == BY_REALLOCARRAY;
	CHECK(is_all(slot->start, slot->size, slot->mark));
	if (slot->start && (!resizes || slot->way == BY_MMAP))
		release(slot);
	/* Another site's realloc takes the block over. */
	int is_away = resizes && rand_r(seed) % 3 == 0;
	unsigned char *start =
		is_away ? realloc(slot->start, size) : site(way, slot->start, size, alignment);
	CHECK(start && (size < 16 || (uintptr_t)start % 16 == 0));
	CHECK(is_all(start, size < slot->size ? size : slot->size, slot->mark));
	if (way == BY_CALLOC || way == BY_MMAP)
		CHECK(is_all(start, size, 0));
	if (way >= BY_ALIGNED_ALLOC)
		CHECK((uintptr_t)start % (way >= BY_VALLOC ? 4096 : alignment) == 0);
	size_t usable = way == BY_MMAP ? size : malloc_usable_size(start);
	CHECK(usable >= size);
	slot->start = start;
	slot->size = size;
	slot->way = way;
	slot->mark = (unsigned char)(1 + rand_r(seed) % 255);
	memset(start, slot->mark, usable);
}

static void *churn(void *number)
{
	unsigned seed = (unsigned)(uintptr_t)number;
	for (int i = 0; i < rounds; i++) {
		struct slot *slot = &slots[rand_r(&seed) % SLOTS];
		pthread_mutex_lock(&slot->lock);
		renew(slot, &seed);
		pthread_mutex_unlock(&slot->lock);
	}
	return NULL;
}

static void check_refusals(void)
{
	volatile size_t too_much = (size_t)1 << 60;
	for (size_t size = 40; size < 20 << 20; size *= 64) {
		unsigned char *block = site(BY_MALLOC, NULL, size, 0);
		memset(block, 7, size);
		for (enum way way = 0; way < WAYS; way++) {
			errno = 0;
			CHECK(!site(way, block, too_much, 64) && errno == ENOMEM);
		}
		CHECK(is_all(block, size, 7));
		free(site(BY_REALLOC, block, 0, 0));
	}
	CHECK(!site(BY_POSIX_MEMALIGN, NULL, 100, 24) && errno == EINVAL);
	void *empty = site(BY_MALLOC, NULL, 0, 0), *other = site(BY_MALLOC, NULL, 0, 0);
	CHECK(empty && other && empty != other);
	errno = EDOM;
	free(empty);
	free(other);
	CHECK(errno == EDOM);
}

int main(int argc, char **argv)
{
	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 600;
	pthread_t threads[THREADS];
	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, churn, (void *)i) == 0);
	/* While the threads allocate, and may hold any lock. */
	for (int i = 0; i < 5; i++) {
		int status;
		if (fork() == 0) {
			struct slot slot = { 0 };
			for (unsigned seed = 1, round = 0; round < 30; round++)
				renew(&slot, &seed);
			_exit(0);
		}
		CHECK(wait(&status) > 0 && status == 0);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	check_refusals();
	return 0;
}
