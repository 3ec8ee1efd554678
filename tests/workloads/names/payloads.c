/*
 * Headers with payloads whose elements are in step with them, so that the code for an element is
 * also that for a later header. Each page is first touched by the loop over the payload.
 */
#include <stdlib.h>

#define CASE __attribute__((noinline))

enum {
	BYTES = 1 << 18, /* so many come straight from the kernel */
};

struct header {
	long count, capacity, flags, owner;
};

struct point {
	double x, y, z, w;
};

struct wide {
	long x, y, rest[6];
};

struct pair {
	long x, y;
};

struct row {
	long first, cells[24], last[2];
};

struct path {
	long count;
	struct point points[];
};

static struct header *volatile kept;
static void *volatile kept_bytes;
static volatile size_t unknown_bytes = BYTES;

/* `name` allocates the block, and another function runs the loop. */
#define PAYLOAD(name, element, ...)                                                                \
	static CASE void fill_##name(struct header *header)                                        \
	{                                                                                          \
		__VA_ARGS__;                                                                       \
	}                                                                                          \
	static CASE void name(void)                                                                \
	{                                                                                          \
		struct header *header = malloc(sizeof(*header) + BYTES);                           \
		header->count = BYTES / sizeof(element);                                           \
		header->owner = __LINE__;                                                          \
		kept = header;                                                                     \
		fill_##name(kept);                                                                 \
	}

#define FORWARDS for (long i = 0; i < header->count; i++)

PAYLOAD(same_size, struct point, struct point *all = (void *)(header + 1); FORWARDS all[i].y = 1)
PAYLOAD(twice_the_size, struct wide, struct wide *all = (void *)(header + 1); FORWARDS all[i].y = 2)
PAYLOAD(half_the_size, struct pair, FORWARDS((struct pair *)(header + 1))[i].y = 3)
PAYLOAD(without_variable, struct point, FORWARDS((struct point *)(header + 1))[i].y = 4)
PAYLOAD(backwards, struct point,
	for (long i = header->count; i > 0; i--)((struct point *)(header + 1))[i - 1].y = 5)
PAYLOAD(numbers, long, long *volatile all = (void *)(header + 1); FORWARDS all[i] = 6)

static CASE void set_cell(struct row *row, long cell)
{
	row->cells[cell] = 7;
}

static CASE void set_next_cell(struct row *row, long cell)
{
	row->cells[cell] = 8;
}

/* The first and the last sample would fit as well if the rows started where the header does. */
static CASE void inner_arrays(void)
{
	size_t bytes = 1201 * sizeof(struct row);
	kept = malloc(bytes);
	struct row *volatile all = (void *)(kept + 1);
	for (long i = 20; i <= 1000; i += 20)
		set_cell(&all[i], i % 400 ? i % 3 : 21);
	set_next_cell(&all[1023], 1);
}

static CASE void set_number(long *number)
{
	*number = 9;
}

/* Each page starts with a number where a header would have its first member, of the same type. */
static CASE void like_first_member(void)
{
	struct header *header = aligned_alloc(4096, 4096 + BYTES);
	long *volatile numbers = (long *)(header + 1);
	kept = header;
	for (long i = 0; i < BYTES / (long)sizeof(long); i++)
		set_number(&numbers[i]);
}

/* A size that is rounded up to the alignment looks like a count of headers of that size. */
static CASE void rounded_size(void)
{
	struct wide *header = aligned_alloc(64, (sizeof(*header) + unknown_bytes + 63) / 64 * 64);
	long *volatile numbers = (long *)(header + 1);
	header->x = 1;
	kept_bytes = header;
	for (long i = 0; i < BYTES / (long)sizeof(long); i++)
		set_number(&numbers[i]);
}

static CASE void set_point(struct point *point)
{
	point->y = 10;
}

/* This pointer lies just past the header too, but it is no cast. */
static CASE void flexible_member(void)
{
	struct path *path = malloc(sizeof(*path) + unknown_bytes);
	struct point *volatile points = path->points;
	path->count = 1;
	kept_bytes = path;
	for (long i = 0; i < BYTES / (long)sizeof(struct point); i++)
		set_point(&points[i]);
}

/* That some headers do form an array says nothing of these blocks. */
long total_flags(const struct header *all, long count)
{
	long total = 0;
	for (long i = 0; i < count; i++)
		total += all[i].flags;
	return total;
}

int main(void)
{
	same_size();
	twice_the_size();
	half_the_size();
	without_variable();
	backwards();
	numbers();
	inner_arrays();
	like_first_member();
	rounded_size();
	flexible_member();
}
