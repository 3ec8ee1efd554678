/*
 * Accesses whose constant offset, taken at its word, points at the wrong field or type. Each is the
 * first to touch its page of `pages`, so `--source faults` has one sample of it there.
 */
#include <stddef.h>

#define ALONE __attribute__((noinline))

struct link {
	struct link *next;
};

struct task {
	struct link link;
	long counts[4];
};

struct point {
	long x, y;
};

struct path {
	long bounds[8];
	struct point points[];
};

struct weight {
	double low, high;
};

struct rings {
	long before[24], ring[13];
};

struct short_ring {
	long ring[3], after[8];
};

struct shape {
	struct weight header;
	long count, corners[4][4];
};

static _Alignas(4096) char pages[7][4096];

static ALONE long hidden(long number)
{
	volatile long copy = number;
	return copy;
}

ALONE void from_link(struct link *link, long i)
{
	((struct task *)link)->counts[i] = 1;
}

ALONE void shifted_in_tail(struct path *path, long i)
{
	path->points[i - 2].y = 1;
}

ALONE void shifted_past_header(struct path *path, long i)
{
	path->points[i - 'a'].y = 1;
}

ALONE void first_in_arena(char *arena, long i)
{
	struct point *points = (struct point *)arena;
	__attribute__((unused)) struct weight *weights = (struct weight *)(arena + 1024);
	points[hidden(i)].y = 1;
}

/* The remainder is i - 13 q, and compilers add the negative term to the pointer first. */
ALONE void by_remainder(struct rings *rings, long count)
{
	for (long i = 0; i < count; i++)
		((volatile struct rings *)rings)[hidden(0)].ring[i % 13] = i;
}

/* clang folds the start of i into the pointer that it steps along. */
ALONE void by_late_remainder(volatile struct short_ring *rings, unsigned long count)
{
	for (unsigned long i = 3; i < count + 3; i++)
		rings[i - 3].ring[i % 3] = 1;
}

ALONE void from_header(struct weight *header, long i)
{
	((struct shape *)header)->corners[i][3] = 1;
}

int main(void)
{
	from_link((struct link *)hidden((long)pages[0]), hidden(1));
	shifted_in_tail((struct path *)hidden((long)pages[1]), hidden(2));
	shifted_past_header((struct path *)hidden((long)pages[2]), hidden('a'));
	first_in_arena((char *)hidden((long)pages[3]), hidden(1));
	by_remainder((struct rings *)hidden((long)pages[4]), hidden(2));
	from_header((struct weight *)hidden((long)pages[5]), hidden(1));
	by_late_remainder((struct short_ring *)hidden((long)pages[6]), hidden(8));
}
