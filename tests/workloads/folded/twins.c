/*
 * Pairs of functions with identical code but different types, as C or C++. Each element is first
 * touched at its last field, so page faults are exact. There are three sensors for every invoice.
 */
#include <stdlib.h>

#ifndef LINKAGE
#define LINKAGE
#endif
#define APART LINKAGE __attribute__((noinline))

struct invoice {
	long number;
	char text[4080];
	long amount;
};

struct sensor {
	long serial;
	char label[4080];
	long reading;
};

APART struct invoice *new_invoices(long count)
{
	struct invoice *all = (struct invoice *)calloc(count, sizeof(*all));
	if (!all)
		abort();
	return all;
}

APART struct sensor *new_sensors(long count)
{
	struct sensor *all = (struct sensor *)calloc(count, sizeof(*all));
	if (!all)
		abort();
	return all;
}

APART long bill(const struct invoice *all, long count)
{
	long hash = 0;
	while (count--)
		hash = (hash >> 1) ^ all[count].amount;
	return hash;
}

APART long measure(const struct sensor *all, long count)
{
	long hash = 0;
	while (count--)
		hash = (hash >> 1) ^ all[count].reading;
	return hash;
}

/* One function under two names is not folded code. */
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((noinline)) void refund(volatile struct invoice *all, long count)
{
	while (count--)
		all[count].amount = -1;
}
void pay_back(volatile struct invoice *all, long count) __attribute__((alias("refund")));
#ifdef __cplusplus
}
#endif

int main(int argc, char **argv)
{
	(void)argv;
	long count = 100L * argc;
	struct invoice *invoices = new_invoices(count);
	struct sensor *sensors = new_sensors(3 * count);
	struct invoice *refunds = (struct invoice *)malloc(2 * count * sizeof(*refunds));
	long hash = bill(invoices, count) + measure(sensors, 3 * count);
	refund(refunds, 2 * count);
	free(invoices);
	free(sensors);
	free(refunds);
	return hash != 0;
}
