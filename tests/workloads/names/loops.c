/*
 * The loops that optimisers make of walks over arrays. The arrays are globals, so the address gives
 * the true field, against which to check what the instruction alone says.
 */
#include <stddef.h>

#define LOOP __attribute__((noinline))

enum {
	COUNT = 4096
};

struct link {
	struct link *next;
};

struct item {
	long key;
	int weights[6];
	struct {
		float x, y;
	} corners[3];
	struct link link;
	double total;
};

struct item items[COUNT], others[COUNT];
unsigned order[COUNT];
volatile long sink;

LOOP long forwards(const struct item *all, size_t count)
{
	long sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += all[i].key + all[i].weights[3];
	return sum;
}

LOOP void backwards(struct item *all, int count)
{
	for (int i = count - 1; i > 0; i--)
		all[i].total = all[i - 1].total + all[i].corners[1].y;
}

LOOP long by_pointer(const struct item *item, const struct item *end)
{
	long found = 0;
	while (item != end)
		found += item++->link.next != NULL;
	return found;
}

LOOP void two_arrays(struct item *restrict to, const struct item *restrict from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i].total += (double)from[i].key;
}

LOOP long inner_arrays(const struct item *all, size_t count, int corners)
{
	float sum = 0;
	for (size_t i = 0; i < count; i++)
		for (int j = 0; j < corners; j++)
			sum += all[i].corners[j].y * (float)all[i].weights[j];
	return (long)sum;
}

LOOP long gathered(const struct item *all, const unsigned *indices, size_t count)
{
	long sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += all[indices[i]].weights[i % 6];
	return sum;
}

LOOP long intrusive(const struct link *link)
{
	long sum = 0;
	for (; link; link = link->next) {
		const struct item *item = (void *)((char *)link - offsetof(struct item, link));
		sum += item->key;
	}
	return sum;
}

LOOP long bisect(const struct item *all, size_t count, long key)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = (low + count) / 2;
		if (all[middle].key < key)
			low = middle + 1;
		else
			count = middle;
	}
	return (long)low;
}

int main(void)
{
	struct item *volatile first = items, *volatile second = others;
	unsigned *volatile indices = order;
	volatile int count = COUNT, corners = 3;
	for (unsigned i = 0; i < COUNT; i++) {
		order[i] = i * 40503 % COUNT;
		items[i].key = i;
		items[i].link.next = i + 1 < COUNT ? &items[i + 1].link : NULL;
	}
	for (int round = 0; round < 2000; round++) {
		backwards(first, count);
		two_arrays(second, first, count);
		sink = forwards(first, count) + by_pointer(first, first + count) +
		       inner_arrays(first, count, corners) + gathered(first, indices, count) +
		       intrusive(&first->link);
		for (int i = 0; i < 200; i++)
			sink = bisect(first, count, order[i]);
	}
	return 0;
}
