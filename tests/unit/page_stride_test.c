/* The pages that a survey picks, against every kind of interleaving. */
#include "collector/pages/page_stride.h"
#include "tests/unit/support/check.h"

enum {
	MOST = 4096,
	MOST_NODES = 8,
};

/* `run` pages in a row go to each node in turn. */
static void check_shares(uint64_t pages, uint64_t run, int nodes)
{
	uint64_t stride = page_stride(pages, MOST, nodes), hits[MOST_NODES] = { 0 }, probes = 0;
	for (uint64_t page = (pages - 1) % stride / 2; page < pages; page += stride, probes++)
		hits[page / run % (uint64_t)nodes]++;
	assert_in_range(probes, 1, MOST);
	for (int node = 0; node < nodes; node++) {
		uint64_t per_mille = hits[node] * (uint64_t)nodes * 1000 / (probes ?: 1);
		assert_in_range(per_mille, 975, 1025);
	}
}

static void no_size_is_in_step_with_an_interleaving(void **state)
{
	(void)state;
	for (int nodes = 2; nodes <= MOST_NODES; nodes++) {
		/* In whole laps of huge pages, so that the true shares are equal; up to 4 TiB. */
		for (uint64_t laps = 1; laps < (UINT64_C(1) << 21) / (uint64_t)nodes;
		     laps += 1 + laps / 50) {
			check_shares(laps * (uint64_t)nodes * 512, 1, nodes);
			check_shares(laps * (uint64_t)nodes * 512, 512, nodes);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_size_is_in_step_with_an_interleaving),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
