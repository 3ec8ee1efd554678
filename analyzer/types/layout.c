#include "analyzer/types/layout.h"

const struct field_range *layout_range_at(const struct layout *layout, int64_t offset)
{
	size_t low = 0, high = layout->range_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (layout->ranges[middle].lo <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	/* The ranges of an array's element interleave. */
	while (low--) {
		const struct field_range *range = &layout->ranges[low];
		if (offset < range->hi && (offset - range->lo) % range->stride < range->width)
			return range;
	}
	return NULL;
}
