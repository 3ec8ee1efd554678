#include "analyzer/names/types/inside.h"

#include "base/text.h"

enum {
	MOST_STEPS = 1000, /* unions within unions multiply */
};

/* Visits every type that covers an offset, from the outside in, until one is accepted. */
struct member_walk {
	bool (*accept)(struct member_walk *walk, const struct type *type, int64_t offset);
	const struct type *part;
	uint64_t stride;
	int64_t offset;
	struct type *pointee, *vec_element;
	bool wants_float, has_number;
	int steps;
};

static bool descend(struct member_walk *walk, const struct type *type, int64_t offset, bool at_end)
{
	if (!type || offset < 0 || (offset >= type->size && !(at_end && type->is_open)) ||
	    walk->steps++ > MOST_STEPS)
		return false;
	if (walk->accept(walk, type, offset))
		return true;
	if (type->kind == TYPE_ARRAY)
		return descend(walk, type->element, offset % type->element->size, false);
	for (size_t i = 0; i < type->member_count; i++) {
		const struct member *member = &type->members[i];
		bool is_last = at_end && type->is_open && i + 1 == type->member_count;
		if (!member->bit_size && offset >= member->offset &&
		    (is_last || offset - member->offset < member->size) &&
		    descend(walk, member->type, offset - member->offset, is_last))
			return true;
	}
	return false;
}

static bool is_part(struct member_walk *walk, const struct type *type, int64_t offset)
{
	walk->offset = offset;
	return type_alike(type, walk->part);
}

int64_t inside_part(const struct type *whole, int64_t offset, const struct type *part)
{
	struct member_walk walk = { is_part, .part = part };
	return descend(&walk, whole, offset, true) ? walk.offset : -1;
}

/* Newer versions of Rust keep the elements of a RawVec<T> behind a pointer to bytes. */
static struct type *vec_element_of(const struct type *type)
{
	return type->is_library && text_starts_with(die_name(type->die) ?: "", "RawVec<")
		       ? type_first_argument(type->die)
		       : NULL;
}

static bool is_conflict(struct member_walk *walk, const struct type *type, int64_t offset)
{
	walk->vec_element = walk->vec_element ?: vec_element_of(type);
	if (type->kind != TYPE_POINTER || offset)
		return false;
	struct type *pointee = walk->vec_element ?: type_of_value(type->die);
	if (!pointee || (walk->pointee && !type_alike(pointee, walk->pointee)))
		return true;
	walk->pointee = pointee;
	return false;
}

struct type *inside_pointee(const struct type *whole, int64_t offset)
{
	struct member_walk walk = { is_conflict };
	return descend(&walk, whole, offset, true) ? NULL : walk.pointee;
}

static bool is_stepped_array(struct member_walk *walk, const struct type *type, int64_t offset)
{
	(void)offset;
	return type->kind == TYPE_ARRAY && walk->stride % (uint64_t)type->element->size == 0 &&
	       (type->is_open || walk->stride < (uint64_t)type->size);
}

bool inside_array(const struct type *whole, int64_t offset, uint64_t stride)
{
	struct member_walk walk = { is_stepped_array, .stride = stride };
	return descend(&walk, whole, offset, true);
}

static bool is_wanted_number(struct member_walk *walk, const struct type *type, int64_t offset)
{
	(void)offset;
	if (type->kind != TYPE_SCALAR && type->kind != TYPE_POINTER)
		return false;
	walk->has_number = true;
	return type->is_float == walk->wants_float || type_is_byte(type);
}

bool inside_other_number(const struct type *whole, int64_t offset, bool wants_float)
{
	struct member_walk walk = { is_wanted_number, .wants_float = wants_float };
	return !descend(&walk, whole, offset, true) && walk.has_number && walk.steps <= MOST_STEPS;
}

static bool is_first_element(struct member_walk *walk, const struct type *type, int64_t offset)
{
	return type->kind == TYPE_ARRAY && (uint64_t)type->element->size == walk->stride &&
	       offset < type->element->size;
}

bool inside_first_element(const struct type *whole, int64_t offset, uint64_t stride)
{
	struct member_walk walk = { is_first_element, .stride = stride };
	return descend(&walk, whole, offset, true);
}
