#include "analyzer/names/dwarf/code_ranges.h"

#include "analyzer/names/dwarf/adapter.h"
#include "analyzer/names/dwarf/lists.h"
#include "base/number.h"
#include "base/sorted.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;
	return COMPARE(a->lo, b->lo) ?: COMPARE(b->unit->start, a->unit->start)
		       ?: COMPARE(b->offset, a->offset);
}

void code_ranges_add(code_ranges *ranges, const struct die *die)
{
	for (struct list list = list_of_ranges(die); list_next(&list);) {
		struct code_range range = { list.lo, list.hi, die->unit, die->offset };
		arena_check(die->unit->file->arena, vec_push(ranges, range));
	}
}

void code_ranges_sort(code_ranges *ranges)
{
	vec_sort(ranges, compare_ranges);
}

const struct code_range *code_ranges_at(const struct code_range *ranges, size_t count,
					uint64_t address)
{
	size_t before = SORTED_COUNT(i, count, ranges[i].lo <= address);
	return before && address < ranges[before - 1].hi ? &ranges[before - 1] : NULL;
}

size_t code_ranges_count_alike(const struct code_range *ranges, const struct code_range *last)
{
	return last ? (size_t)(last + 1 - ranges) -
			       SORTED_COUNT(i, (size_t)(last - ranges), ranges[i].lo < last->lo)
		    : 0;
}
