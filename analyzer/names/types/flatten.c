#include "analyzer/names/types/flatten.h"

#include <ctype.h>

#include "base/number.h"
#include "base/text.h"

enum {
	MOST_RANGES = 2000, /* a type with more is flattened less deeply */
	DEEPEST = 16,
	MOST_NAMED_ALTERNATIVES = 4,
};

static const int64_t ENDLESS = INT64_C(1) << 56;

struct flattener {
	struct arena *arena;
	int deepest;
	VEC(struct field *) fields;
	VEC(struct field_range) ranges;
};

/* Where the walk stands. */
struct place {
	const char *path;
	const struct member *member, *outermost;
	int64_t offset;
	int depth;
	bool at_end; /* nothing follows it, so an open array may run on */
};

static void add_type(struct flattener *flattener, const struct type *type, struct place place);

static bool is_full(const struct flattener *flattener)
{
	return flattener->ranges.count > MOST_RANGES && flattener->deepest > 1;
}

static void add_range(struct flattener *flattener, struct field_range range)
{
	arena_check(flattener->arena, vec_push(&flattener->ranges, range));
}

static struct field *add_leaf(struct flattener *flattener, struct place place, int64_t size,
			      bool is_open)
{
	int64_t extent = is_open && place.at_end ? ENDLESS : size;
	struct field *field =
		*place.path && extent ? ARENA_NEW(flattener->arena, struct field) : NULL;
	if (!field || !arena_check(flattener->arena, vec_push(&flattener->fields, field)))
		return NULL;
	*field = (struct field){ 0, place.path, place.member, place.outermost, place.offset, size };
	add_range(flattener, (struct field_range){ place.offset, place.offset + extent, extent,
						   extent, field });
	return field;
}

/* Stretches the ranges of an array's first element, from index `first` on, over all of them. */
static void repeat(struct flattener *flattener, size_t first, int64_t count, int64_t size)
{
	for (size_t end = flattener->ranges.count; first < end && !is_full(flattener); first++) {
		struct field_range inner = flattener->ranges.items[first];
		int64_t places = (inner.hi - inner.lo - inner.width) / inner.stride + 1;
		if (places * inner.stride == size) {
			flattener->ranges.items[first].hi += (count - 1) * size;
			continue;
		}
		/* A range has one stride, so the shorter of two nested arrays is spelled out. */
		struct field_range range = inner;
		int64_t copies = MIN(places, count), step = size;
		if (places <= count) {
			range.hi = range.lo + (count - 1) * size + range.width;
			range.stride = size;
			step = inner.stride;
		}
		flattener->ranges.items[first] = range;
		while (--copies && !is_full(flattener)) {
			range.lo += step;
			range.hi += step;
			add_range(flattener, range);
		}
	}
}

static void add_array(struct flattener *flattener, const struct type *array, struct place place)
{
	int64_t size = array->element->size;
	int64_t count = (array->is_open && place.at_end ? ENDLESS : array->size) / size;
	size_t first = flattener->ranges.count;
	place.at_end = false;
	if (count)
		add_type(flattener, array->element, place);
	repeat(flattener, first, count, size);
}

static const char *join(struct arena *arena, const char *path, const char *mark, const char *name)
{
	return arena_format(arena, "%s%s%s", path, *path ? mark : "", name) ?: "";
}

/* The library's wrappers (std::atomic, unique_ptr, Cell, _M_impl) add nothing to a name. */
static const char *shown_name(const struct type *record, const struct member *member,
			      const char *path)
{
	const char *name = member->name;
	bool named_elsewhere = *path || type_is_record(type_element(member->type));
	if (!name || (record->is_library && record->member_count == 1 && named_elsewhere))
		return NULL;
	bool is_rust_tuple = text_starts_with(name, "__") && isdigit((unsigned char)name[2]);
	return is_rust_tuple ? name + 2 : name;
}

static void add_member(struct flattener *flattener, const struct type *record,
		       const struct member *member, struct place place)
{
	const char *name = shown_name(record, member, place.path);
	if (name) {
		place.path = join(flattener->arena, place.path, ".", name);
		place.depth++;
	}
	if (name || !*place.path || (!member->name && !member->is_base))
		place.member = member;
	place.outermost = place.outermost ?: member;
	place.offset += member->offset;
	place.at_end &= record->is_open && member == &record->members[record->member_count - 1];
	if (member->bit_size)
		add_leaf(flattener, place, member->size, false);
	else
		add_type(flattener, member->type, place);
}

static bool is_padding(const struct member *member)
{
	return member->name &&
	       (strcasestr(member->name, "pad") || strcasestr(member->name, "align"));
}

static const char *first_name(const struct member *member)
{
	while (!member->name && member->type->member_count)
		member = member->type->members;
	return member->name ?: "tag"; /* only a Rust enum has a nameless number */
}

/* An address cannot tell a union's members apart, unless the others are there to pad one. */
static void add_union(struct flattener *flattener, const struct type *type, struct place place)
{
	const struct member *chosen = NULL;
	const char *names = "";
	size_t count = 0;
	for (const struct member *member = type->members;
	     member < type->members + type->member_count; member++) {
		if (is_padding(member))
			continue;
		chosen = member;
		if (++count <= MOST_NAMED_ALTERNATIVES + 1)
			names = join(flattener->arena, names, "|",
				     count <= MOST_NAMED_ALTERNATIVES ? first_name(member) : "...");
	}
	if (count == 1) {
		add_member(flattener, type, chosen, place);
		return;
	}
	if (chosen && (!place.member || !place.member->name)) {
		place.path = join(flattener->arena, place.path, ".", names);
		place.member = place.member ?: chosen;
		place.outermost = place.outermost ?: chosen;
	}
	struct field *field = add_leaf(flattener, place, type->size, false);
	if (field)
		field->alternatives = type;
}

static void add_type(struct flattener *flattener, const struct type *type, struct place place)
{
	if (is_full(flattener))
		return;
	const struct type *element = type_element((struct type *)type);
	if (place.depth >= flattener->deepest || !type_is_record(element) || type_is_lock(element))
		add_leaf(flattener, place, type->size, type->is_open);
	else if (type->kind == TYPE_ARRAY)
		add_array(flattener, type, place);
	else if (type->kind == TYPE_UNION)
		add_union(flattener, type, place);
	else
		for (size_t i = 0; i < type->member_count; i++)
			add_member(flattener, type, &type->members[i], place);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct field_range *a = left, *b = right;
	return COMPARE(a->lo, b->lo);
}

void flatten(struct arena *arena, const struct type *type, struct layout *layout)
{
	struct flattener flattener = { arena, DEEPEST };
	for (;; flattener.deepest /= 2) {
		flattener.fields.count = flattener.ranges.count = 0;
		add_type(&flattener, type, (struct place){ .path = "", .at_end = true });
		if (!is_full(&flattener))
			break;
	}
	vec_sort(&flattener.ranges, compare_ranges);
	struct field_range *ranges = flattener.ranges.items;
	size_t kept = 0;
	for (size_t i = 0; i < flattener.ranges.count; i++)
		if (!kept || ranges[i].lo != ranges[kept - 1].lo) /* as in any undamaged type */
			ranges[kept++] = ranges[i];

	layout->ranges = arena_copy(arena, ranges, kept, sizeof(*ranges));
	layout->fields = arena_copy(arena, flattener.fields.items, flattener.fields.count,
				    sizeof(struct field *));
	if (layout->ranges && layout->fields) {
		layout->range_count = kept;
		layout->field_count = flattener.fields.count;
	}
	vec_free(&flattener.fields);
	vec_free(&flattener.ranges);
}
