#include "collector/pages/page_stride.h"

#include <stdbool.h>

#include "base/number.h"

enum {
	/* A weighted interleave repeats after the sum of its weights, which 2, 3, 5 or 7 may
	 * divide. */
	LEAST_STRIDE = 11,
	HUGE_PAGE_PAGES = 512,
	SHORT_STRIDE = 64, /* it hits each huge page about as often as the next */
	MOST_NODES = 8,	   /* in an interleaving of huge pages that is checked */
	MOST_QUOTIENT = 40,
};

static bool is_prime(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return true;
}

/*
 * Whether the stride keeps coming back to the same few places in a pattern of `period` pages, as
 * one of nearly two huge pages would stay on one of two nodes. That is so if their ratio is close
 * to a simple fraction, which shows as a large quotient in Euclid's algorithm.
 */
static bool is_in_step(uint64_t stride, uint64_t period)
{
	uint64_t a = period, b = stride % period;
	while (b) {
		if (a / b > MOST_QUOTIENT && b != stride)
			return true;
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return false;
}

static bool suits(uint64_t stride, int node_count)
{
	for (uint64_t nodes = 2; nodes <= (uint64_t)MIN(node_count, MOST_NODES); nodes++)
		if (stride > SHORT_STRIDE && is_in_step(stride, nodes * HUGE_PAGE_PAGES))
			return false;
	return is_prime(stride);
}

uint64_t page_stride(uint64_t pages, uint64_t most, int node_count)
{
	if (pages <= most)
		return 1;
	uint64_t stride =
		MAX((pages + most - 1) / most, (uint64_t)MAX(LEAST_STRIDE, node_count + 1));
	while (!suits(stride, node_count))
		stride++;
	return stride;
}
