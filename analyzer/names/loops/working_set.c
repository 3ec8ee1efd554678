#include "analyzer/names/loops/working_set.h"

#include <math.h>

#include "base/arch/cache_line.h"
#include "base/number.h"

enum {
	PAGE_BYTES = 4096,
	FEWEST_SAMPLES = 8,
	ENOUGH_COLLISIONS = 30, /* for an error of about a third */
	COARSER = 16,
};

static int by_address(const void *left, const void *right)
{
	const struct footprint *a = left, *b = right;
	return COMPARE(a->space_id, b->space_id) ?: COMPARE(a->address, b->address);
}

/* The pairs that lie in one process and one grain of so many bytes. */
static double count_pairs(const footprint_list *footprints, uint64_t grain)
{
	double pairs = 0, before = 0;
	for (size_t i = 1; i < footprints->count; i++) {
		const struct footprint *a = &footprints->items[i - 1], *b = a + 1;
		before = a->space_id == b->space_id && a->address / grain == b->address / grain
				 ? before + 1
				 : 0;
		pairs += before;
	}
	return pairs;
}

/* Of the process in which they lie furthest apart, widened by the gap that is left at each end. */
static double widest_span(const footprint_list *footprints)
{
	double widest = 0;
	const struct footprint *first = footprints->items;
	VEC_FOREACH(each, footprints) {
		if (each->space_id != first->space_id)
			first = each;
		double gaps = (double)MAX(each - first, 1);
		if (each + 1 == footprints->items + footprints->count ||
		    each[1].space_id != each->space_id)
			widest = fmax(widest,
				      (double)(each->address - first->address) * (gaps + 2) / gaps);
	}
	return fmin(widest + CACHE_LINE_BYTES, 0x1p62);
}

static size_t line_end(const footprint_list *footprints, size_t first)
{
	const struct footprint *all = footprints->items;
	size_t end = first + 1;
	while (end < footprints->count && all[end].space_id == all[first].space_id &&
	       all[end].address / CACHE_LINE_BYTES == all[first].address / CACHE_LINE_BYTES)
		end++;
	return end;
}

static size_t count_in_lines_up_to(const footprint_list *footprints, size_t most)
{
	size_t count = 0;
	for (size_t first = 0, end; first < footprints->count; first = end)
		if ((end = line_end(footprints, first)) - first <= most)
			count += end - first;
	return count;
}

/* A few hot lines, such as the top of a tree, would make all the collisions and hide the rest. */
static void drop_hot_lines(footprint_list *footprints)
{
	size_t usual = 1, kept = 0;
	while (2 * count_in_lines_up_to(footprints, usual) < footprints->count)
		usual *= 2;
	for (size_t first = 0, end; first < footprints->count; first = end) {
		end = line_end(footprints, first);
		if (end - first > 3 * usual)
			continue;
		memmove(&footprints->items[kept], &footprints->items[first],
			(end - first) * sizeof(*footprints->items));
		kept += end - first;
	}
	footprints->count = kept;
}

/* An end of the 95% interval of a Poisson count, whose square root has an error of 1/2. */
static double count_bound(double count, bool upper)
{
	return pow(upper ? sqrt(count + 1) + 1 : fmax(sqrt(count) - 1, 0), 2);
}

void working_set_cover(struct working_set *set, int64_t laps, int64_t stride)
{
	int64_t bytes = MIN(laps, INT32_MAX) * MIN(stride, PAGE_BYTES);
	if (bytes <= set->low)
		return;
	*set = (struct working_set){ MAX(set->bytes, bytes), bytes, MAX(set->high, bytes),
				     set->line_bytes };
}

struct working_set working_set_of(footprint_list *footprints, int64_t most_bytes)
{
	vec_sort(footprints, by_address);
	drop_hot_lines(footprints);
	double pairs = count_pairs(footprints, UINT64_MAX);
	if (2 * pairs < FEWEST_SAMPLES * (FEWEST_SAMPLES - 1))
		return (struct working_set){ 0 };
	double most = fmin(widest_span(footprints), most_bytes > 0 ? (double)most_bytes : INFINITY);
	double collisions = count_pairs(footprints, PAGE_BYTES);
	double low = PAGE_BYTES * pairs / count_bound(collisions, true);
	double high = PAGE_BYTES * pairs / count_bound(collisions, false);

	/* Larger grains have more collisions. They count gaps too, so they give an upper bound. */
	uint64_t grain = PAGE_BYTES;
	while (collisions < ENOUGH_COLLISIONS && (double)grain * COARSER * COARSER < most) {
		collisions = count_pairs(footprints, grain *= COARSER);
		high = fmin(high, (double)grain * pairs / count_bound(collisions, false));
	}
	high = fmin(high, most);
	low = fmin(low, high);
	double bytes = fmax(low, fmin((double)grain * pairs / collisions, high));

	/* A hot set can be thinly spread, but only collisions in most of its lines show that. */
	bool is_mostly_alone = 2 * count_in_lines_up_to(footprints, 1) > footprints->count;
	double line_bytes = is_mostly_alone ? bytes
					    : CACHE_LINE_BYTES * pairs /
						      count_pairs(footprints, CACHE_LINE_BYTES);
	return (struct working_set){ llround(bytes), llround(low), llround(high),
				     llround(fmin(line_bytes, bytes)) };
}
