/*
 * Code in which it is easy to take one local for another. Each function writes to every page of
 * `used`, and never touches `idle` or `spare`, which lie on either side of it.
 */
#include <alloca.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALONE __attribute__((noinline))

enum {
	COUNT = 8192,
	STEP = 64,
	ROWS = 700,
};

struct price {
	long bid, ask;
};

struct row {
	long cells[24];
};

static ALONE long hidden(long number)
{
	volatile long copy = number;
	return copy;
}

/* After a fork each write to a page faults, even if a stack probe has been there. */
static ALONE void prepare(volatile void *a, volatile void *b, volatile void *c)
{
	__asm__ volatile("" : : "r"(a), "r"(b), "r"(c) : "memory");
	if (!fork())
		_exit(0);
	wait(NULL);
}

ALONE void by_index(void)
{
	volatile struct price idle[COUNT], used[COUNT], spare[COUNT];
	prepare(idle, used, spare);
	for (long i = 0; i < COUNT; i += STEP)
		used[i].ask = 1;
}

ALONE void from_one(void)
{
	volatile struct price idle[COUNT], used[COUNT], spare[COUNT];
	prepare(idle, used, spare);
	for (long i = 1; i <= COUNT; i += STEP)
		used[i - 1].ask = 1;
}

ALONE void far_shifted(void)
{
	volatile struct price idle[COUNT], used[COUNT], spare[COUNT];
	prepare(idle, used, spare);
	for (long i = 0; i < COUNT; i += STEP)
		used[hidden(i + 'a') - 'a'].ask = 1;
}

ALONE void from_the_end(void)
{
	volatile struct price idle[COUNT], used[COUNT], spare[COUNT];
	prepare(idle, used, spare);
	for (long i = 1; i <= COUNT; i += STEP)
		(used + COUNT - hidden(i))->ask = 1;
}

ALONE void one_of_three(void)
{
	volatile struct price idle[COUNT], used[COUNT], spare[COUNT];
	prepare(idle, used, spare);
	volatile struct price *first = hidden(0) ? idle : used, *second = hidden(1) ? used : spare;
	for (long i = 0; i < COUNT / 2; i += STEP)
		first[i].ask = second[COUNT / 2 + i].ask = 1;
}

ALONE void of_variable_length(void)
{
	long count = hidden(COUNT * sizeof(struct price));
	volatile char idle[16], spare[16], used[count];
	prepare(idle, used, spare);
	for (long i = 0; i < count; i += STEP)
		used[i] = 1;
}

ALONE void from_alloca(void)
{
	long count = hidden(COUNT * sizeof(struct price));
	volatile char idle[16] __attribute__((aligned(64))), spare[16], *bytes = alloca(count);
	prepare(idle, bytes, spare);
	for (long i = 0; i < count; i += STEP)
		bytes[i] = 1;
}

/* At -O0, clang spills the array's address before it moves the stack pointer there. */
ALONE void below_large_array(void)
{
	long count = hidden(ROWS);
	volatile struct row used[count], idle[ROWS], spare[ROWS];
	prepare(idle, used, spare);
	for (long i = 0; i < count; i++)
		used[i].cells[23] = 1;
}

/* Byte by byte, the last element of the array before is many steps long. */
ALONE void shifted_bytes(void)
{
	volatile struct row idle[2], spare[2];
	volatile char used[COUNT * sizeof(struct price)];
	prepare(idle, used, spare);
	for (long i = 0; i < (long)sizeof(used); i += STEP)
		used[hidden(i + 'a') - 'a'] = 1;
}

/* The counter starts at a large number, but its remainder does not. */
ALONE void by_remainder(void)
{
	volatile struct row idle[ROWS], used[ROWS], spare[ROWS];
	prepare(idle, used, spare);
	for (long i = ROWS; i > 0; i--) {
		used[i - 1].cells[(unsigned long)i % 24] = 1;
		hidden(0);
	}
}

int main(void)
{
	by_index();
	from_one();
	far_shifted();
	from_the_end();
	one_of_three();
	of_variable_length();
	from_alloca();
	below_large_array();
	shifted_bytes();
	by_remainder();
}
