/* One large struct, whose arrays are indexed with offsets that the compiler folds. */
#include <stdlib.h>

enum {
	COUNT = 4096,
	BIAS = 1024
};

struct state {
	int before[COUNT], counts[COUNT], after[COUNT];
};

__attribute__((noinline)) static void tally(struct state *state, long from)
{
#pragma omp parallel for num_threads(1)
	for (long round = 0; round < 100000000; round++)
		state->counts[from + (round * 7 & 2047) - BIAS]++;
}

int main(int count, char **arguments)
{
	(void)arguments;
	struct state *state = calloc(1, sizeof(*state));
	if (!state)
		return 1;
	tally(state, (long)count * BIAS);
	int failed = state->before[count] + state->after[count] + !state->counts[count];
	free(state);
	return failed;
}
