/* Blocks that no one variable is seen to hold. Each part touches whole pages, for `faults`. */
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

enum {
	MIB = 1 << 20,
	PAGE = 4096,
	NODES = 600,
};

struct node {
	struct node *next;
	char payload[PAGE];
};

static void *(*volatile fill)(void *, int, size_t) = memset;
static void *volatile hidden[2];
static volatile size_t sizes[] = { MIB, (size_t)3 * MIB, MIB };

/* It hides where the block goes. */
APART static void put_away(void *block, int place)
{
	hidden[place] = block;
}

APART static void reached(double *prices)
{
	for (size_t i = 0; i < MIB / sizeof(*prices); i += PAGE / sizeof(*prices))
		((volatile double *)prices)[i] = 1;
}

APART static void for_hot_code(void)
{
	put_away(malloc(MIB), 0);
	reached(hidden[0]);
}

APART static void for_no_one(void)
{
	fill(malloc(MIB), 1, MIB); /* nobody's */
}

APART static struct node *node_new(struct node *next)
{
	struct node *node = malloc(sizeof(*node));
	fill(node, 0, sizeof(*node));
	node->next = next;
	return node;
}

APART static void crowd(void)
{
	struct node *odd = NULL, *even = NULL;
	for (int i = 0; i < NODES; i++) {
		odd = node_new(odd);
		even = node_new(even);
	}
	put_away(odd, 0);
	put_away(even, 1);
}

/* As an interpreter makes its arrays: one stack for them all. */
APART static void interpret(int count)
{
	for (int i = 0; i < count; i++)
		put_away(fill(malloc(sizes[i]), 1, sizes[i]), 0);
}

/* One array, whose blocks replace each other. */
APART static void grow(int count)
{
	put_away(NULL, 1);
	for (size_t bytes = MIB; count--; bytes *= 2)
		put_away(fill(realloc(hidden[1], bytes), 1, bytes), 1);
}

int main(int argc, char **argv)
{
	(void)argv;
	for_hot_code();
	for_no_one();
	crowd();
	interpret(argc + 2);
	grow(argc + 2);
	return 0;
}
