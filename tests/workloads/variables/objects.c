/* An interpreter's allocator: one site makes objects of two types, which start with one header. */
#include <stdlib.h>

#define APART __attribute__((noinline))

enum {
	COUNT = 1 << 17
};

struct header {
	struct header *older;
	int tag;
};

struct table {
	struct header header;
	long slots[12], used;
};

struct closure {
	struct header header;
	double captured[6], result;
};

static struct header *newest;
static struct table *tables[COUNT];
static struct closure *closures[COUNT];

APART static struct header *object_new(int tag, size_t bytes)
{
	struct header *object = calloc(1, bytes);
	*object = (struct header){ newest, tag };
	return newest = object;
}

APART static void keep(struct header *object, int index)
{
	if (object->tag)
		tables[index] = (struct table *)object;
	else
		closures[index] = (struct closure *)object;
}

int main(void)
{
	for (int i = 0; i < COUNT; i++) {
		keep(object_new(1, sizeof(struct table)), i);
		keep(object_new(0, sizeof(struct closure)), i);
	}
	unsigned long x = 1;
	for (long i = 0; i < 1500000; i++) {
		x = x * 6364136223846793005UL + 1;
		x += (unsigned long)tables[x >> 47]->used;
		x += (unsigned long)closures[x * 31 >> 47]->result;
	}
	return x == 0;
}
