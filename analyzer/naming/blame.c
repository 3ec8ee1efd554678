#include "analyzer/naming/blame.h"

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

struct offsets offsets_read(const struct db_rows *rows, int column)
{
	return (struct offsets){ !db_is_null(rows, column), db_int(rows, column),
				 db_int(rows, column + 1), (uint64_t)db_int(rows, column + 2) };
}

static struct blame place(struct naming *naming, struct origin_map *origin,
			  const struct instruction *instruction, struct offsets offsets)
{
	struct blame blame = { .settled = true };
	if (origin && origin->is_stack && instruction && instruction->local) {
		int64_t offset = instruction->local_offset;
		blame.object = instruction->local;
		blame.offsets = (struct offsets){ offset >= 0, offset, offset };
	} else if (origin && offsets.known) {
		struct span span = origin_span_at(naming, origin, offsets.min);
		blame.object = span.object;
		blame.settled = offsets.min == offsets.max || offsets.max < span.hi;
		blame.offsets = (struct offsets){
			span.object,
			(int64_t)((uint64_t)offsets.min - (uint64_t)span.base),
			(int64_t)((uint64_t)offsets.max - (uint64_t)span.base),
			offsets.stride,
		};
	}
	return blame;
}

static void type_by_address(struct blame *blame)
{
	const struct object *object = blame->object;
	const struct offsets *offsets = &blame->offsets;
	int64_t size = object->element_size;
	int64_t first = size ? offsets->min % size : offsets->min;
	const struct field_range *range = layout_range_at(object->layout, first);
	blame->layout = object->layout;
	blame->field = range ? range->field : NULL;

	if (object->typed_bytes && offsets->max >= object->typed_bytes)
		blame->settled = false;
	if (offsets->min == offsets->max || !object->layout->range_count ||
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

struct blame blame_offsets(struct naming *naming, struct origin_map *origin,
			   const struct instruction *instruction, struct offsets offsets)
{
	struct blame blame = place(naming, origin, instruction, offsets);
	const struct object *object = blame.object;
	bool says_type = instruction && instruction->layout;
	if (origin && origin->is_stack && instruction && instruction->stack_layout) {
		blame.layout = instruction->stack_layout;
	} else if (object && object->layout && blame.offsets.known &&
		   (object->sure || !says_type) &&
		   (!object->typed_bytes || blame.offsets.min < object->typed_bytes)) {
		type_by_address(&blame);
	} else if (says_type) {
		blame.layout = instruction->layout;
		blame.field = instruction->field;
	}
	return blame;
}
