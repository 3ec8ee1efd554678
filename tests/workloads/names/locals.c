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
};

struct price {
	long bid, ask;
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

int main(void)
{
	by_index();
	from_one();
	far_shifted();
	from_the_end();
	one_of_three();
	of_variable_length();
	from_alloca();
}
