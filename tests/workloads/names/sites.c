/* Allocations through wrappers of every kind. Each block is touched, so faults find it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OUTLINE __attribute__((noinline))

enum {
	BYTES = 1 << 20
};

struct image {
	char pixels[BYTES];
};

static void *volatile kept;

static OUTLINE void touch(void *block)
{
	for (size_t i = 0; i < BYTES; i += 4096)
		((volatile char *)block)[i] = 1;
	kept = block;
}

OUTLINE void *xmalloc(size_t size)
{
	return kept = malloc(size);
}

static inline __attribute__((always_inline)) void *pool_alloc(size_t size)
{
	return xmalloc(size);
}

OUTLINE void *obtain(size_t size)
{
	return kept = malloc(size);
}

OUTLINE void first_caller(void)
{
	touch(xmalloc(BYTES));
}

OUTLINE void second_caller(void)
{
	touch(pool_alloc(BYTES));
}

OUTLINE void third_caller(void)
{
	touch(obtain(BYTES));
}

/* These two are named like wrappers, but know what the memory is for. */
OUTLINE void test_malloc(void)
{
	touch(malloc(BYTES));
}

OUTLINE struct image *image_calloc(size_t count)
{
	return calloc(count, sizeof(struct image)); /* a tail call, when optimised */
}

OUTLINE void copy_text(void)
{
	static char text[BYTES];
	memset(text, 'x', BYTES - 1);
	kept = strdup(text);
}

OUTLINE void never_touched(void)
{
	kept = malloc(64 * BYTES);
}

int main(void)
{
	first_caller();
	first_caller();
	second_caller();
	third_caller();
	test_malloc();
	touch(image_calloc(1));
	copy_text();
	never_touched();
	return 0;
}
