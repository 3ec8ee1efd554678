/* Each access is the first to its page, so `--source faults` sees every one. */
#include <pthread.h>

#define APART __attribute__((noinline))
#define PAGED __attribute__((aligned(4096)))
#define GET(cell, member) ((cell)->as.member) /* so that the line does not name the member */

struct value {
	long bits;
	char tag;
};

union PAGED slot {
	struct {
		long bits;
		char tag, key_tag;
		int next;
	} key;
	struct value value;
};

struct PAGED cell {
	long id;
	union {
		long integer;
		double real;
		unsigned char flag;
		struct value *boxed;
	} as;
};

union slot slots[4];
struct cell cells[6];
PAGED pthread_mutex_t index_lock;
static volatile double sum;

APART static void by_offset(union slot *slot)
{
	*(volatile int *)&slot->key.next = 1;
}

APART void by_type(struct value *value)
{
	value->tag = 1;
}

APART void by_number(struct cell *cell)
{
	GET(cell, real) += sum;
}

APART void by_width(struct cell *cell)
{
	GET(cell, flag) = 1;
}

APART void by_line(struct cell *cell, long number)
{
	cell->as.integer = number;
}

APART void by_nothing(struct cell *cell, long number)
{
	GET(cell, integer) = number;
	sum = 0;
}

int main(int argc, char **argv)
{
	(void)argv;
	by_offset(&slots[argc]);
	by_type(&slots[2].value);
	by_number(&cells[1]);
	by_width(&cells[2]);
	by_line(&cells[3], argc);
	by_nothing(&cells[4], argc);
	return pthread_mutex_lock(&index_lock);
}
