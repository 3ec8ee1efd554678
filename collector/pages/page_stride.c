#include "collector/pages/page_stride.h"

#include <stdbool.h>

#include "base/number.h"

enum {
	/* A weighted interleave repeats after the sum of its weights, which 2, 3, 5 or 7 may
	 * divide. */
	LEAST_STRIDE = 11,
	HUGE_PAGE_PAGES = 512,
	/* Around the golden section of a huge page, which no simple fraction is close to. */
	LEAST_DRIFT = 185,
	MOST_DRIFT = 201,
};

static bool is_prime(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return true;
}

/* A stride of nearly two huge pages would stay on one of two nodes for a long time. */
static bool drifts(uint64_t stride)
{
	uint64_t drift = stride % HUGE_PAGE_PAGES;
	drift = MIN(drift, HUGE_PAGE_PAGES - drift);
	return stride < LEAST_DRIFT || (drift >= LEAST_DRIFT && drift <= MOST_DRIFT);
}

uint64_t page_stride(uint64_t pages, uint64_t most, int node_count)
{
	if (pages <= most)
		return 1;
	uint64_t stride =
		MAX((pages + most - 1) / most, (uint64_t)MAX(LEAST_STRIDE, node_count + 1));
	while (!drifts(stride) || !is_prime(stride))
		stride++;
	return stride;
}
