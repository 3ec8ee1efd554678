/*
 * Heap blocks of every shape, each made by the function that is named for it: `blocks [NAME]`.
 * Their pages are first touched by memset, whose instructions have no type, unless the case is
 * about other code.
 */
#include <stdlib.h>
#include <string.h>

#define CASE __attribute__((noinline))

enum {
	BYTES = 1 << 18, /* so many come straight from the kernel */
};

struct message {
	long id, length;
	char *body;
	char from[104], to[128];
};

struct cell {
	long key;
	double weight;
	char note[48];
};

struct edge {
	long from, to;
	double cost[6];
};

struct text {
	long length;
	char bytes[];
};

struct old_text {
	long length;
	char bytes[1];
};

struct short_text {
	long length;
	char bytes[24];
};

struct base {
	long kind, count;
};

struct derived {
	struct base base;
	struct {
		long x, y;
	} points[BYTES / 16];
};

struct __attribute__((packed)) reading {
	long time, value;
	char unit;
};

struct station {
	char name[40];
	struct reading last;
};

static void *volatile kept;
static volatile size_t unknown_bytes = BYTES;

static CASE void fill(void *start, size_t bytes)
{
	kept = memset(start, 1, bytes);
}

static CASE void header_with_pointer(void)
{
	struct message *message = malloc(sizeof(*message) + BYTES);
	message->body = (char *)(message + 1);
	kept = message;
	fill(message->body, BYTES);
}

static CASE void header_alone(void)
{
	struct message *message = malloc(sizeof(*message) + unknown_bytes);
	message->id = 1;
	kept = message;
	fill(message + 1, BYTES);
}

static CASE void header_before_pointer(void)
{
	struct base *header = malloc(sizeof(*header) + unknown_bytes);
	header->count = BYTES;
	kept = header;
	fill(header + 1, BYTES);
}

static CASE void header_before_array(void)
{
	struct message *message = malloc(sizeof(*message) + 8 + BYTES);
	message->id = 1;
	kept = message;
	kept = (char *)(message + 1) + 8;
	volatile struct cell *cells = kept;
	for (size_t i = 0; i < unknown_bytes / sizeof(*cells); i++)
		cells[i].weight = 1;
}

static CASE void flexible(void)
{
	struct text *text = malloc(sizeof(*text) + BYTES);
	text->length = BYTES;
	kept = text;
	fill(text->bytes, BYTES);
}

static CASE void one_element(void)
{
	struct old_text *text = malloc(sizeof(*text) + BYTES);
	text->length = BYTES;
	kept = text;
	fill(text->bytes, BYTES);
}

static CASE void overrun_array(void)
{
	volatile struct short_text *text = malloc(sizeof(*text) + BYTES);
	for (size_t i = 0; i < unknown_bytes / 2; i++)
		text->bytes[i] = 1;
	fill((void *)text, BYTES);
}

static CASE void counted(void)
{
	size_t count = unknown_bytes / sizeof(struct message);
	struct message *messages = calloc(count, sizeof(*messages));
	messages->id = 1;
	fill(messages, BYTES);
}

static CASE double total_weight(const struct cell *cells, size_t count)
{
	double total = 0;
	for (size_t i = 0; i < count; i++)
		total += cells[i].weight;
	return total;
}

static CASE void indexed_elsewhere(void)
{
	struct cell *cells = malloc(BYTES);
	fill(cells, BYTES);
	cells->weight = total_weight(cells, unknown_bytes / sizeof(*cells));
	kept = cells;
}

struct odd {
	long parts[5];
};

static CASE void rounded_up(void)
{
	size_t count = unknown_bytes / sizeof(struct odd);
	struct odd *all = aligned_alloc(64, (count * sizeof(*all) + 63) / 64 * 64);
	fill(all, count * sizeof(*all));
	for (size_t i = 0; i < count; i++)
		((volatile struct odd *)all)[i].parts[1] = 0;
}

static struct edge *volatile edges;

static CASE void two_arrays(void)
{
	size_t count = BYTES / sizeof(struct cell);
	struct cell *cells = malloc(count * (sizeof(struct cell) + sizeof(struct edge)));
	edges = (struct edge *)(cells + count);
	for (size_t i = 0; i < unknown_bytes / sizeof(*cells); i++)
		((volatile struct cell *)cells)[i].key = 1;
	fill(edges, BYTES);
}

static CASE void *prefixed_malloc(size_t bytes)
{
	size_t *prefix = malloc(bytes + sizeof(*prefix));
	*prefix = bytes;
	return prefix + 1;
}

static CASE void behind_prefix(void)
{
	volatile struct cell *cells = prefixed_malloc(BYTES);
	for (size_t i = 0; i < unknown_bytes / sizeof(*cells); i++)
		cells[i].weight = 1;
}

static CASE void behind_prefix_unseen(void)
{
	struct derived *whole = prefixed_malloc(sizeof(*whole));
	whole->base.kind = 1;
	fill(whole, sizeof(*whole));
}

static CASE void set(volatile long *member)
{
	*member = 1;
}

static CASE void members_only(void)
{
	kept = malloc(BYTES);
	for (size_t i = 0; i < unknown_bytes / sizeof(struct edge); i++)
		set(&((struct edge *)kept)[i].to);
}

static CASE void stamp(volatile struct reading *reading)
{
	reading->time = 1;
}

/* Some stores run into the next page, so that their faults are out of step with the others. */
static CASE void packed_members(void)
{
	kept = malloc(BYTES);
	for (size_t i = 0; i < unknown_bytes / sizeof(struct station); i++)
		stamp(&((struct station *)kept)[i].last);
}

static CASE void cast_to_derived(void)
{
	struct base *base = malloc(sizeof(struct derived) + 8);
	base->kind = 1;
	kept = base;
	for (size_t i = 0; i < unknown_bytes / 16; i++)
		((volatile struct derived *)base)->points[i].y = 1;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "header_with_pointer", header_with_pointer },
		{ "header_alone", header_alone },
		{ "header_before_pointer", header_before_pointer },
		{ "header_before_array", header_before_array },
		{ "flexible", flexible },
		{ "one_element", one_element },
		{ "overrun_array", overrun_array },
		{ "counted", counted },
		{ "indexed_elsewhere", indexed_elsewhere },
		{ "rounded_up", rounded_up },
		{ "two_arrays", two_arrays },
		{ "behind_prefix", behind_prefix },
		{ "behind_prefix_unseen", behind_prefix_unseen },
		{ "members_only", members_only },
		{ "packed_members", packed_members },
		{ "cast_to_derived", cast_to_derived },
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		if (argc == 1 || !strcmp(argv[1], cases[i].name))
			cases[i].run();
}
