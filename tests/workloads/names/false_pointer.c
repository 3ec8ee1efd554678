/*
 * `skewed` is declared as an element but points 8 bytes into one, which is how LLVM describes the
 * pointer of some unrolled loops. The pages take turns, so each loop has its own faults.
 */
#include <stdlib.h>

struct cell {
	long first, second, rest[510];
};

__attribute__((noinline)) static void fill_even(struct cell *cells, size_t count)
{
	for (size_t i = 0; i < count; i += 2)
		cells[i].second = 1;
}

__attribute__((noinline)) static void fill_odd(struct cell *skewed, size_t count)
{
	for (size_t i = 1; i < count; i += 2)
		skewed[i].first = 1;
}

int main(int argc, char **argv)
{
	size_t count = 200 * (size_t)argc;
	struct cell *cells = calloc(count, sizeof(*cells));
	fill_even(cells, count);
	fill_odd((struct cell *)&cells->second, count);
	int status = !argv || cells[0].second != cells[1].second;
	free(cells);
	return status;
}
