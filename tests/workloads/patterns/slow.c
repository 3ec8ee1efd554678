/* Loops that each have one memory problem, which `fixed` cures in the way that the advice says. */
#include <sys/mman.h>

#include "modes.h"

enum {
	SIDE = 1500,
	BLOCK = 32,
	BANDS = 48,
	BAND_LENGTH = 16384,
	AHEAD = 16,
};

static bool fixed;

KERNEL long down_columns(const long *grid, long side)
{
	long sum = 0;
	for (long column = 0; column < side; column++)
		for (long row = 0; row < side; row++)
			sum += grid[row * side + column];
	return sum;
}

KERNEL long along_rows(const long *grid, long side)
{
	long sum = 0;
	for (long row = 0; row < side; row++)
		for (long column = 0; column < side; column++)
			sum += grid[row * side + column];
	return sum;
}

KERNEL long in_blocks(const long *grid, long side)
{
	long sum = 0;
	for (long left = 0; left < side; left += BLOCK)
		for (long top = 0; top < side; top += BLOCK)
			for (long column = left; column < left + BLOCK && column < side; column++)
				for (long row = top; row < top + BLOCK && row < side; row++)
					sum += grid[row * side + column];
	return sum;
}

static long *make_grid(void)
{
	long *grid = malloc(sizeof(long) * SIDE * SIDE);
	for (long i = 0; i < (long)SIDE * SIDE; i++)
		grid[i] = i;
	return grid;
}

static void columns(void)
{
	long *grid = make_grid();
	REPEAT((fixed ? along_rows : down_columns)(grid, HIDE((long)SIDE)));
	free(grid);
}

static void blocks(void)
{
	long *grid = make_grid();
	REPEAT((fixed ? in_blocks : down_columns)(grid, HIDE((long)SIDE)));
	free(grid);
}

KERNEL long down_rows_apart(long *const *rows, long height, long width)
{
	long sum = 0;
	for (long column = 0; column < width; column++)
		for (long row = 0; row < height; row++)
			sum += rows[row][column];
	return sum;
}

static void sum_rows_apart(long height, long width)
{
	long **rows = malloc(height * sizeof(*rows));
	for (long row = 0; row < height; row++)
		rows[row] = memset(malloc(width * sizeof(long)), 1, width * sizeof(long));
	REPEAT(down_rows_apart(rows, HIDE(height), HIDE(width)));
	for (long row = 0; row < height; row++)
		free(rows[row]);
	free(rows);
}

static void rows_apart(void)
{
	sum_rows_apart(SIDE, SIDE);
}

/* A pass is so long that its samples come in order, as those of a scan do. */
static void short_rows_apart(void)
{
	sum_rows_apart(MIB / 2, 11);
}

/* A pass is so short that no two samples fall in one. */
KERNEL long multiply(long *restrict product, const long *grid, long side)
{
	for (long row = 0; row < 16; row++)
		for (long column = 0; column < side; column++) {
			long sum = 0;
			for (long i = 0; i < side; i++)
				sum += grid[row * side + i] * grid[i * side + column];
			product[column] = sum;
		}
	return product[1];
}

static void product(void)
{
	long *grid = make_grid(), row[SIDE];
	REPEAT(multiply(row, grid, HIDE(SIDE / 3L)));
	free(grid);
}

/* As clang 19 unrolls that: each copy has a pointer of its own, which the outer loop moves on. */
KERNEL long down_four_rows(const long *grid, long side)
{
	long sum = 0;
	const long *a = grid, *b = HIDE(a + side), *c = HIDE(b + side), *d = HIDE(c + side);
	for (; a != grid + side; a++, b = HIDE(b + 1), c = HIDE(c + 1), d = HIDE(d + 1))
#pragma GCC unroll 1
		for (long at = 0; at < side * side; at += 4 * side)
			sum += a[at] + b[at] + c[at] + d[at];
	return sum;
}

static void unrolled(void)
{
	long *grid = make_grid();
	REPEAT(down_four_rows(grid, HIDE(SIDE / 3L)));
	free(grid);
}

KERNEL long turn(long *restrict to, const long *from, long side)
{
	for (long row = 0; row < side; row++)
		for (long column = 0; column < side; column++)
			to[column * side + row] = from[row * side + column];
	return to[1];
}

static void transposition(void)
{
	long *grid = make_grid(), *turned = make_grid();
	REPEAT(turn(turned, grid, HIDE((long)SIDE)));
	free(grid);
	free(turned);
}

#define DEFINE_BLEND(name, pitch)                                                                  \
	KERNEL long name(const long *bands)                                                        \
	{                                                                                          \
		long sum = 0;                                                                      \
		for (long at = 0; at < BAND_LENGTH; at++)                                          \
			for (long band = 0; band < BANDS; band++)                                  \
				sum = sum * 3 % 1024 + bands[band * (pitch) + at];                 \
		return sum;                                                                        \
	}
DEFINE_BLEND(blend, BAND_LENGTH)
DEFINE_BLEND(blend_padded, BAND_LENGTH + 8)

static void pitch(void)
{
	size_t bytes = sizeof(long) * BANDS * (BAND_LENGTH + 8);
	long *bands = memset(malloc(bytes), 1, bytes);
	REPEAT((fixed ? blend_padded : blend)(bands));
	free(bands);
}

struct order {
	long number;
	int quantity, price;
	char remarks[176];
};

KERNEL long order_value(const struct order *orders, long count)
{
	long sum = 0;
	for (long i = count; i-- > 0;)
		sum += (long)orders[i].quantity * orders[i].price;
	return sum;
}

KERNEL long column_value(const int *quantities, const int *prices, long count)
{
	long sum = 0;
	for (long i = count; i-- > 0;)
		sum += (long)quantities[i] * prices[i];
	return sum;
}

static void thin_scan(void)
{
	long count = HIDE(MIB / 4);
	struct order *orders = calloc(count, sizeof(*orders));
	int *quantities = calloc(count, sizeof(int)), *prices = calloc(count, sizeof(int));
	for (int i = 0; i < count; i++)
		orders[i].quantity = quantities[i] = orders[i].price = prices[i] = i % 100;
	REPEAT(fixed ? column_value(quantities, prices, count) : order_value(orders, count));
	free(orders);
	free(quantities);
	free(prices);
}

struct link {
	struct link *next;
	long values[7];
};

KERNEL long follow(const struct link **cursor, long steps)
{
	long sum = 0;
	const struct link *link = *cursor;
	for (; steps--; link = link->next)
		sum += link->values[0];
	*cursor = link;
	return sum;
}

static void chase(void)
{
	size_t count = MIB;
	struct link *links = malloc(count * sizeof(*links));
	for (size_t i = 0; i < count; i++)
		links[i] = (struct link){ &links[fixed ? (i + 1) % count : successor(i, count)],
					  { 1 } };
	const struct link *cursor = links;
	REPEAT(follow(&cursor, HIDE(MIB / 8)));
	free(links);
}

#define DEFINE_GATHER(name, prefetch)                                                              \
	KERNEL long name(const long *table, size_t mask, uint64_t first)                           \
	{                                                                                          \
		long sum = 0;                                                                      \
		for (uint64_t i = first; i < first + MIB / 4; i++) {                               \
			if (prefetch)                                                              \
				__builtin_prefetch(&table[scramble(i + AHEAD) & mask]);            \
			sum += table[scramble(i) & mask];                                          \
		}                                                                                  \
		return sum;                                                                        \
	}
DEFINE_GATHER(gather, false)
DEFINE_GATHER(gather_ahead, true)

static void lookups(void)
{
	long *table = memset(malloc(64 * MIB), 1, 64 * MIB);
	uint64_t first = 0;
	REPEAT((fixed ? gather_ahead : gather)(table, 8 * MIB - 1, first += MIB));
	free(table);
}

KERNEL long hop(const unsigned *hops, unsigned *at)
{
	unsigned here = *at;
	for (long i = 0; i < MIB / 8; i++)
		here = hops[here];
	return *at = here;
}

static void small_pages(void)
{
	size_t count = 32 * MIB, bytes = count * sizeof(unsigned);
	unsigned *start = malloc(bytes), at = 0;
	madvise((void *)((uintptr_t)start & -4096), bytes, fixed ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		start[i] = successor(i, count);
	REPEAT(hop(start, &at));
	free(start);
}

struct __attribute__((packed)) reading {
	char label[60];
	long total;
	char unit[60];
};

KERNEL long tally(char *first, long count)
{
	for (int lap = 0; lap < 1000; lap++)
		for (long i = 0; i < count; i++)
			((volatile struct reading *)first)[i].total += lap;
	return ((struct reading *)first)->total;
}

static void straddle(void)
{
	char *readings = memset(aligned_alloc(64, 8192), 0, 8192);
	REPEAT(tally(readings + (fixed ? 4 : 0), HIDE(60L)));
	free(readings);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "columns", columns },
		{ "blocks", blocks },
		{ "rows_apart", rows_apart },
		{ "short_rows_apart", short_rows_apart },
		{ "product", product },
		{ "unrolled", unrolled },
		{ "transposition", transposition },
		{ "pitch", pitch },
		{ "thin_scan", thin_scan },
		{ "chase", chase },
		{ "lookups", lookups },
		{ "straddle", straddle },
		{ "small_pages", small_pages },
		{ 0 },
	};
	fixed = argc > 2;
	return run_mode(modes, argc, argv);
}
