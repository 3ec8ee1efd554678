/*
 * Data structures with known answers: `structures NAME [SECONDS]`. Each hot_ function misses the
 * cache on one field of one type, for that much CPU time. It prints a line once it is set up.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "loadstone.h"

#define HOT __attribute__((noinline))

enum {
	COUNT = 1 << 17,
	STEP = 40503, /* odd, so it visits every element, in an order that defeats prefetching */
};

struct particle {
	double x, y, z;
	struct {
		uint16_t kind, flags;
	} hdr;
	long mass;
	char label[88];
};

typedef struct node {
	long key;
	char payload[112];
	struct node *next;
} node_t;

struct entry {
	uint64_t hash;
	char value[120];
	struct entry *chain; /* not first, or one instruction could load both it and a bucket */
};

struct table {
	size_t mask;
	struct entry **buckets;
};

struct samples {
	size_t count;
	struct point {
		long time, level;
	} points[];
};

struct particle particles[COUNT];
static volatile long sink;
static double seconds = 0.2;

static int running(void)
{
	static clock_t start;
	if (!start) {
		puts("ready");
		fflush(stdout);
		start = clock() + 1;
	}
	return (double)(clock() - start) < seconds * CLOCKS_PER_SEC;
}

static HOT void *xmalloc(size_t size)
{
	void *block = malloc(size);
	if (!block)
		abort();
	return memset(block, 0, size);
}

static HOT long hot_array(const struct particle *all)
{
	long sum = 0;
	for (size_t i = 0; i < COUNT; i++)
		sum += all[i * STEP % COUNT].hdr.flags;
	return sum;
}

static void array(void)
{
	memset(particles, 1, sizeof(particles));
	while (running())
		sink += hot_array(particles);
}

static void pages(void)
{
	for (size_t i = 0; i < COUNT; i++)
		((volatile struct particle *)particles)[i].mass = 1;
}

static HOT node_t *list_build(void)
{
	static node_t *nodes[COUNT];
	for (size_t i = 0; i < COUNT; i++)
		nodes[i] = xmalloc(sizeof(node_t));
	for (size_t i = 0; i + 1 < COUNT; i++)
		nodes[i * STEP % COUNT]->next = nodes[(i + 1) * STEP % COUNT];
	return nodes[0];
}

static HOT long hot_list(const node_t *node)
{
	long length = 0;
	for (; node; node = node->next)
		length++;
	return length;
}

static void list(void)
{
	node_t *volatile head = list_build();
	while (running())
		sink += hot_list(head);
}

static HOT void table_build(struct table *table)
{
	table->mask = 1023;
	table->buckets = calloc(table->mask + 1, sizeof(*table->buckets));
	for (uint64_t i = 0; i < COUNT; i++) {
		struct entry *entry = xmalloc(sizeof(*entry));
		entry->hash = i * STEP;
		entry->chain = table->buckets[entry->hash & table->mask];
		table->buckets[entry->hash & table->mask] = entry;
	}
}

static HOT struct entry *hot_table(const struct table *table, uint64_t hash)
{
	struct entry *entry = table->buckets[hash & table->mask];
	while (entry && entry->hash != hash)
		entry = entry->chain;
	return entry;
}

static void table(void)
{
	static struct table index;
	table_build(&index);
	for (uint64_t i = 0; i % 1024 || running(); i++)
		sink += hot_table(&index, i * 7919) != NULL;
}

static HOT long hot_flexible(const struct samples *samples)
{
	long sum = 0;
	for (size_t i = 0, count = samples->count; i < count; i++)
		sum += samples->points[i * STEP & (count - 1)].level;
	return sum;
}

static void flexible(void)
{
	struct samples *samples = xmalloc(sizeof(*samples) + 8 * COUNT * sizeof(struct point));
	samples->count = 8 * COUNT;
	while (running())
		sink += hot_flexible(samples);
}

static HOT void hot_local(void)
{
	volatile struct particle nearby[COUNT / 4];
	while (running())
		for (size_t i = 0; i < COUNT; i++)
			/* NOLINTNEXTLINE(clang-analyzer-core.*): only the access matters. */
			sink = nearby[i * STEP % (COUNT / 4)].mass;
}

static HOT void hot_thread(void)
{
	static __thread volatile struct particle own[COUNT / 4];
	while (running())
		for (size_t i = 0; i < COUNT; i++)
			own[i * STEP % (COUNT / 4)].y++;
}

/* No variable has the elements' type: only the range says it. */
static HOT void hot_range(void)
{
	char *pool = xmalloc(sizeof(particles));
	loadstone_name_typed(pool, sizeof(particles), "pool", "struct particle");
	while (running())
		for (size_t i = 0; i < COUNT; i++)
			sink = *(long *)(pool + i * STEP % COUNT * sizeof(*particles) + 16);
}

static HOT void arena(void)
{
	char *block = xmalloc(sizeof(particles) + COUNT * sizeof(node_t));
	node_t *volatile nodes = (node_t *)(block + sizeof(particles));
	for (size_t i = 0; i + 1 < COUNT; i++)
		nodes[i * STEP % COUNT].next = &nodes[(i + 1) * STEP % COUNT];
	struct particle *volatile first = (struct particle *)block;
	while (running())
		sink += hot_list(nodes);
	for (seconds *= 2; running();)
		sink += hot_array(first);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "array", array },	  { "list", list },	  { "table", table },
		{ "flexible", flexible }, { "local", hot_local }, { "thread", hot_thread },
		{ "range", hot_range },	  { "arena", arena },	  { "pages", pages },
	};
	if (argc > 2)
		seconds = atof(argv[2]);
	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
