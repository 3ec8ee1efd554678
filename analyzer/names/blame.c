#include "analyzer/names/blame.h"

#include "analyzer/names/origin_parts.h"
#include "analyzer/names/union_member.h"
#include "base/number.h"

static uint64_t distance(int64_t a, int64_t b)
{
	return (uint64_t)MAX(a, b) - (uint64_t)MIN(a, b);
}

void offsets_merge(struct offsets *offsets, const struct offsets *more)
{
	if (!offsets->known) {
		*offsets = *more;
	} else if (more->known) {
		offsets->stride =
			gcd(gcd(more->stride, offsets->stride), distance(offsets->min, more->min));
		offsets->min = MIN(offsets->min, more->min);
		offsets->max = MAX(offsets->max, more->max);
	}
}

double offsets_part_in(const struct offsets *offsets, int64_t lo, int64_t hi)
{
	double min = (double)offsets->min, end = (double)offsets->max + 1;
	return MAX(MIN(end, (double)hi) - MAX(min, (double)lo), 0) / (end - min);
}

static void type_by_address(struct blame *blame, const struct typing *typing)
{
	const struct offsets *offsets = &blame->offsets;
	int64_t size = typing->element_size;
	int64_t first = (int64_t)((uint64_t)offsets->min - (uint64_t)typing->start);
	if (size)
		first %= size;
	const struct field_range *range = layout_range_at(typing->layout, first);
	blame->layout = typing->layout;
	blame->field = range ? range->field : NULL;

	if (offsets->max >= typing->hi)
		blame->settled = false;
	if (offsets->min == offsets->max || !typing->layout->range_count ||
	    (size && offsets->min >= 0 && offsets->stride % (uint64_t)size == 0))
		return;
	/* They differ within the element, but may all be in one member that is an array. */
	uint64_t spread = distance(offsets->min, offsets->max);
	bool in_range = range && spread < (uint64_t)(range->hi - first) &&
			(!size || spread < (uint64_t)(size - first));
	if (!in_range ||
	    (range->width < range->stride && offsets->stride % (uint64_t)range->stride != 0))
		blame->settled = false;
}

static void place_by_address(struct naming *naming, struct origin_map *origin,
			     struct offsets offsets, bool is_rough, struct blame *blame)
{
	struct span span = origin_span_at(naming, origin, offsets.min);
	blame->settled = offsets.min == offsets.max || offsets.max < span.hi;
	if (!span.object)
		return;
	blame->object = span.object;
	blame->offsets = offsets;
	blame->offsets.min = (int64_t)((uint64_t)offsets.min - (uint64_t)span.base);
	blame->offsets.max = (int64_t)((uint64_t)offsets.max - (uint64_t)span.base);
	const struct typing *typing = origin_typing(origin, &span);
	if (is_rough && blame->field)
		return;
	if (typing->layout && (typing->sure || !blame->layout) && blame->offsets.min < typing->hi)
		type_by_address(blame, typing);
	if (is_rough)
		blame->field = NULL;
}

static void place_in_part(const struct naming *naming, const struct origin_map *origin,
			  int64_t instruction_id, int64_t block_size, struct blame *blame)
{
	struct part_key key = { origin->id, instruction_id };
	if (origin->is_divided_by_size) {
		key = (struct part_key){ origin->id, .size = block_size };
		blame->settled &= block_size != 0;
	}
	const struct part *part = map_find(&naming->parts, &key);
	if (part && blame->object)
		blame->object = part->object;
}

struct blame blame_offsets(struct naming *naming, struct origin_map *origin,
			   struct named_instruction *known, struct offsets offsets)
{
	static const struct named_instruction unknown;
	const struct named_instruction *instruction = known ?: &unknown;
	struct blame blame = { .layout = instruction->layout,
			       .field = instruction->field,
			       .settled = true };
	bool on_stack = origin && origin->is_stack;
	if (on_stack && instruction->stack_layout) {
		blame.layout = instruction->stack_layout;
		blame.field = NULL;
	}
	if (on_stack && instruction->local) {
		int64_t offset = instruction->local_offset;
		blame.object = instruction->local;
		blame.is_local = true;
		blame.offsets = (struct offsets){ offset >= 0, offset, offset };
	} else if (origin && offsets.known) {
		place_by_address(naming, origin, offsets, instruction->has_rough_addresses, &blame);
		if (origin->is_divided)
			place_in_part(naming, origin, instruction->id, offsets.block_size, &blame);
	}
	blame.field = union_member_of(naming, known, blame.field);
	return blame;
}
