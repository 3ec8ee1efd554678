/*
 * Code in which it is easy to take an access for the wrong field. Each function is the first to
 * touch one page of `pages`, so `--source faults` has exactly one sample of it there.
 */
#include <stddef.h>

#define ALONE __attribute__((noinline))

struct node {
	long key;
	struct node *next;
};

struct chained {
	struct chained *next;
	long key;
};

struct neighbours {
	long first[4], second[4];
};

static struct __attribute__((aligned(4096))) {
	struct neighbours neighbours;
	struct node node;
} pages[16];

/* Hides from the compiler where a pointer comes from. */
static ALONE void *hidden(void *pointer)
{
	void *volatile copy = pointer;
	return copy;
}

ALONE void at_index(struct neighbours *both, size_t i)
{
	both->first[i] = 1;
}

ALONE void before_index(struct neighbours *both, size_t i)
{
	both->second[i - 1] = 1;
}

ALONE void before_int_index(struct neighbours *both, int i)
{
	both->second[i - 1] = 1;
}

/* Whichever of these the compiler puts first, one of them has the other just before it. */
ALONE void before_local_index(size_t i)
{
	struct node nodes[4096];
	struct chained links[4096];
	hidden(nodes), hidden(links);
	for (; i <= 4096; i += 256) {
		__asm__("" : "+r"(i));
		((volatile struct node *)nodes)[i - 1].key = 1;
		((volatile struct chained *)links)[i - 1].next = NULL;
	}
}

struct small_vector {
	struct node *items;
	struct node few[4];
};

ALONE void grow(struct small_vector *vector)
{
	vector->items = hidden(&pages[4].node);
}

ALONE void after_growing(void)
{
	struct small_vector vector;
	vector.items = vector.few;
	grow(hidden(&vector));
	vector.items->key = 1;
}

struct list {
	long length;
	struct node *head;
};

ALONE void append(struct node ***tail)
{
	*tail = hidden(&pages[5].node.next);
}

ALONE void after_appending(void)
{
	struct list list;
	struct node **tail = &list.head;
	append(&tail);
	*tail = NULL;
}

/* clang gives each member a symbol of its own, and keeps `limit` in one bit. */
struct registry {
	long limit;
	struct neighbours *tables;
	struct node *nodes;
};

static struct registry registry;
static __thread struct registry own_registry;

ALONE void register_nodes(void)
{
	registry.limit = own_registry.limit = 1000;
	registry.tables = own_registry.tables = hidden(&pages[6].neighbours);
	registry.nodes = hidden(&pages[7].node);
	own_registry.nodes = hidden(&pages[8].node);
}

ALONE int is_registered(long i)
{
	return i < registry.limit && i < own_registry.limit &&
	       registry.tables == own_registry.tables;
}

ALONE void through_static(void)
{
	registry.nodes->next = NULL;
}

ALONE void through_thread_local(void)
{
	own_registry.nodes->next = NULL;
}

static __thread struct node *own_nodes[4];

/* The address comes from the thread pointer in a register, not from %fs itself. */
ALONE void through_thread_pointer(int count)
{
	/* No variable points into the array, so debug information cannot help. */
	for (int i = 0; i < count; i++)
		own_nodes[i]->key = 1;
}

/* The same load can serve for the bucket and for `next`. */
ALONE struct chained *in_bucket(struct chained **bucket, long key)
{
	struct chained *each = *bucket;
	while (each && each->key != key)
		each = each->next;
	return each;
}

int main(void)
{
	volatile int one = 1;
	at_index(hidden(&pages[1]), (size_t)one);
	before_index(hidden(&pages[2]), (size_t)one);
	before_int_index(hidden(&pages[3]), one);
	before_local_index((size_t)one);
	after_growing();
	after_appending();
	register_nodes();
	through_static();
	through_thread_local();
	own_nodes[0] = hidden(&pages[10].node);
	through_thread_pointer(one);
	return in_bucket(hidden(&pages[9]), one) || !is_registered(one);
}
