#include "analyzer/names/flow/value.h"

#include "analyzer/names/types/inside.h"
#include "base/arch/abi.h"
#include "base/number.h"

/* Larger numbers are hashes and masks rather than offsets; the limit also prevents overflow. */
static const int64_t LARGEST = INT64_C(1) << 40;

static struct value bounded(struct value value)
{
	value.source = 0;
	return value.offset > LARGEST || value.offset < -LARGEST || value.stride > (uint64_t)LARGEST
		       ? VALUE_UNKNOWN
		       : value;
}

struct value value_constant(int64_t number)
{
	return bounded((struct value){ .offset = number });
}

struct value value_pointer(struct type *type, int64_t offset)
{
	struct type *element = type_element(type);
	if (!element || !element->size)
		return VALUE_UNKNOWN;
	return bounded((struct value){ VALUE_POINTER, 0, element, offset,
				       element == type ? 0 : (uint64_t)element->size });
}

/* Whether taking off a few such multiples leads into an array in the struct. */
static bool follows_array(struct value pointer, uint64_t multiple)
{
	enum {
		MOST_MULTIPLES = 16
	};
	for (int64_t count = 1; count <= MOST_MULTIPLES; count++)
		if (inside_array(pointer.type, pointer.offset - count * (int64_t)multiple, 0))
			return true;
	return false;
}

/*
 * Compilers turn i % 24 into i - 24 q. The offset then holds the number that i starts at, which the
 * remainder never reaches, and may point into another field or variable.
 */
static bool is_remainder(struct value counter, struct value multiple)
{
	if (!counter.stride || !multiple.stride || !multiple.descends ||
	    multiple.base != VALUE_NUMBER || counter.stride == multiple.stride)
		return false;
	if (counter.base == VALUE_POINTER)
		return counter.stride % (uint64_t)counter.type->size &&
		       follows_array(counter, multiple.stride);
	/* Once it is scaled, the offset may also hold that of a field. */
	return value_is_frame(counter) ||
	       (counter.stride == 1 && counter.offset >= (int64_t)multiple.stride);
}

/* Without a type, only its root tells a pointer from the number that is added to it. */
static struct root root_of_sum(struct value a, struct value b)
{
	if (a.base != VALUE_NUMBER || b.base != VALUE_NUMBER)
		return a.base == VALUE_NUMBER ? b.root : a.root;
	if (a.root.kind && b.root.kind)
		return (struct root){ 0 };
	struct root root = a.root.kind ? a.root : b.root;
	root.shifted |= root.kind && a.stride && b.stride;
	return root;
}

struct value value_add(struct value a, struct value b)
{
	if ((a.base != VALUE_NUMBER && b.base != VALUE_NUMBER) || is_remainder(a, b) ||
	    is_remainder(b, a))
		return VALUE_UNKNOWN;
	struct value sum = a.base == VALUE_NUMBER ? b : a;
	sum.root = root_of_sum(a, b);
	sum.offset = a.offset + b.offset;
	sum.descends = a.stride ? a.descends && (b.descends || !b.stride) : b.descends;
	sum.stride = gcd(a.stride, b.stride);
	/*
	 * Offsets that differ by the stride cover the same numbers, but the offset picks the field.
	 * If i can be anything, a[i - 2] is in a just as a[i] is, and not in what lies before a.
	 */
	if (sum.base == VALUE_NUMBER && a.stride && !a.offset && b.offset < 0 && !b.stride)
		sum.offset %= (int64_t)sum.stride;
	return bounded(sum);
}

static bool is_null(struct value value)
{
	return value.base == VALUE_NUMBER && !value.offset && !value.stride;
}

struct value value_subtract(struct value a, struct value b)
{
	if (a.base == VALUE_POINTER && b.base == VALUE_POINTER && type_alike(a.type, b.type))
		return bounded((struct value){
			.offset = a.offset - b.offset,
			.stride = gcd(gcd(a.stride, b.stride), (uint64_t)a.type->size) });
	/* What is taken from a pointer to a struct may be another pointer. */
	if (b.base != VALUE_NUMBER || (value_is_unknown(b) && !type_is_byte(a.type) && !is_null(a)))
		return VALUE_UNKNOWN;
	return value_add(a, value_scale(b, -1));
}

struct value value_scale(struct value value, int64_t factor)
{
	if (factor == 1)
		return value;
	if (value.base != VALUE_NUMBER)
		value = VALUE_UNKNOWN;
	value.root = (struct root){ 0 };
	value.descends = value.stride && value.descends != (factor < 0);
	int64_t stride;
	if (__builtin_mul_overflow(value.offset, factor, &value.offset) ||
	    __builtin_mul_overflow((int64_t)value.stride, factor, &stride) || stride == INT64_MIN)
		return VALUE_UNKNOWN;
	value.stride = (uint64_t)llabs(stride);
	return bounded(value);
}

struct value value_mask(struct value value, int64_t mask)
{
	uint64_t bits = value.base == VALUE_NUMBER ? (uint64_t)value.offset | value.stride : 1;
	uint64_t lowest = MAX(bits & -bits, (uint64_t)mask & -(uint64_t)mask);
	/* A pointer that is rounded to an alignment stays in its block. */
	struct root root = mask < -1 ? value.root : (struct root){ 0 };
	root.shifted = root.kind;
	return bounded((struct value){ .stride = lowest, .root = root });
}

/* Whether `outer` points into an object that has a part where, and like what, `inner` says. */
static bool encloses(struct value outer, struct value inner)
{
	outer.offset -= inner.offset;
	int64_t place = value_place(outer);
	return place >= 0 && inside_part(outer.type, place, inner.type) == 0;
}

static struct value joined(struct value a, struct value b)
{
	if (a.base == b.base && (a.base != VALUE_POINTER || type_alike(a.type, b.type))) {
		uint32_t source = a.source == b.source || is_null(b) ? a.source : 0;
		a.stride = gcd(gcd(a.stride, b.stride), (uint64_t)llabs(a.offset - b.offset));
		a.source = source;
		/* An index that is 1 or 0 counts from 0, whichever path came first. */
		if (a.base == VALUE_NUMBER && !b.stride && b.offset >= 0)
			a.offset = MIN(a.offset, b.offset);
		if (a.payload_offset != b.payload_offset || !type_alike(a.payload, b.payload))
			a.payload = NULL;
		a.payload_offset = a.payload_offset ?: b.payload_offset;
		return a;
	}
	if (a.base == VALUE_POINTER && (is_null(b) || value_is_frame(b)))
		return a;
	if (b.base == VALUE_POINTER && (is_null(a) || value_is_frame(a)))
		return b;
	if (a.base != VALUE_POINTER || b.base != VALUE_POINTER)
		return VALUE_UNKNOWN;
	if (encloses(b, a))
		return a;
	return encloses(a, b) ? b : VALUE_UNKNOWN;
}

static bool is_new(struct root root)
{
	return root.kind == ROOT_CALL && root.reg == ABI_RESULT;
}

static bool has_met(struct root root)
{
	return !root.kind && root.shifted;
}

/*
 * A new block meets other pointers where an empty container skips its allocation, or a full one
 * makes it. It stays the root, but as `shifted`, since the pointer may now be elsewhere. Without a
 * kind, `shifted` says that two roots have met, so that no later one can replace them.
 */
static struct root joined_root(struct value a, struct value b)
{
	if (is_null(a) || is_null(b))
		return is_null(a) ? b.root : a.root;
	struct root root = a.root;
	root.shifted |=
		b.root.shifted || (root.kind && a.base == VALUE_NUMBER && a.offset != b.offset);
	if (root_equal(a.root, b.root))
		return root;
	bool a_is_new = is_new(a.root), b_is_new = is_new(b.root);
	if ((a_is_new && b_is_new) || has_met(a.root) || has_met(b.root))
		return (struct root){ .shifted = true };
	if (!a_is_new && !b_is_new)
		return (struct root){ 0 };
	root = a_is_new ? a.root : b.root;
	root.shifted = true;
	return root;
}

bool value_join(struct value *value, struct value other)
{
	struct value old = *value;
	*value = joined(old, other);
	value->root = joined_root(old, other);
	return !root_equal(value->root, old.root) || value->root.shifted != old.root.shifted ||
	       value->offset != old.offset || value->base != old.base || value->type != old.type ||
	       value->stride != old.stride || value->source != old.source ||
	       value->payload != old.payload || value->payload_offset != old.payload_offset;
}

/* As after `points = (struct point *)(header + 1)`, but not after `last = &all[9].weight`. */
static struct value with_payload(struct value value, struct value claim)
{
	int64_t start = value.offset - claim.offset, size = value.type->size;
	if (type_is_record(value.type) && !value.type->is_open && !value.stride && start >= size &&
	    start <= UINT32_MAX && !type_is_byte(claim.type) &&
	    inside_part(value.type, start % size, claim.type) != 0) {
		value.payload_offset = (uint32_t)start;
		value.payload = claim.type;
	}
	return value;
}

struct value value_refine(struct value value, struct value claim)
{
	if (claim.base != VALUE_POINTER)
		return value;
	/* &node->key, passed on as a long *, is still in a node. */
	if (value.base == VALUE_POINTER && type_is_record(value.type) &&
	    (type_is_byte(claim.type) || encloses(value, claim)))
		return value;
	/* That the second array in an arena lies a fixed way on says nothing about the first. */
	bool is_elsewhere = claim.offset < 0 || claim.offset >= claim.type->size;
	if (value.base == VALUE_POINTER && is_elsewhere && !type_is_byte(value.type) &&
	    !type_alike(value.type, claim.type))
		return with_payload(value, claim);
	/* A pointer that has been stepped along an array still is in one. */
	bool keeps_type = value.base == VALUE_POINTER && value.type->size == claim.type->size &&
			  inside_part(claim.type, 0, value.type) == 0;
	if (keeps_type && value.stride)
		claim.stride = (uint64_t)claim.type->size;
	claim.source = value.source;
	claim.root = value.root;
	/* The new type starts somewhere inside what the root points to. */
	claim.root.shifted |= value.root.kind && !keeps_type &&
			      (value.offset != claim.offset ||
			       (value.base == VALUE_POINTER && value.stride && !value.source));
	return claim;
}

struct value value_past_header(struct value pointer)
{
	if (pointer.base != VALUE_POINTER || !pointer.payload_offset)
		return pointer;
	int64_t start = pointer.payload_offset, size = pointer.type->size;
	if (pointer.offset >= start)
		return value_add(value_pointer(pointer.payload, pointer.offset - start),
				 (struct value){ .stride = pointer.stride });
	/* With no room for a second header, this is payload[i - 1] or the like. */
	bool steps_out = pointer.stride && pointer.stride % (uint64_t)size == 0 && start < 2 * size;
	return steps_out ? VALUE_UNKNOWN : pointer;
}

/*
 * Compilers fold the - 1 of b[i - 1] into the offset, which then lies in the member before b. A
 * flexible array is indexed far more than its header's arrays are, so it is allowed larger shifts.
 */
static bool is_in_one_array(struct value pointer)
{
	enum {
		FLEXIBLE_SHIFT_ELEMENTS = 16,
		USUAL_SHIFT_ELEMENTS = 3, /* that lands just on the start of another array */
	};
	const struct type *type = pointer.type;
	int most = inside_first_element(type, pointer.offset, pointer.stride)
			   ? USUAL_SHIFT_ELEMENTS
			   : FLEXIBLE_SHIFT_ELEMENTS;
	for (int shift = type->is_open ? most : 1; shift; shift--) {
		int64_t offset = pointer.offset + shift * (int64_t)pointer.stride;
		if ((shift == 1 || offset >= type->members[type->member_count - 1].offset) &&
		    inside_first_element(type, offset, pointer.stride))
			return false;
	}
	return inside_array(pointer.type, pointer.offset, pointer.stride);
}

/* A list's link lies in a larger object, whose members are reached from it by offsets. */
static bool is_link(const struct type *type)
{
	for (size_t i = 0; i < type->member_count; i++)
		if (!type_alike(inside_pointee(type->members[i].type, 0), type) ||
		    type->members[i].size != sizeof(void *))
			return false;
	return true;
}

/*
 * Whether an offset outside the object is that of a[i + 1] or of an unrolled loop, rather than of
 * an array in a larger object that starts with this one.
 */
static bool is_other_element(struct value pointer)
{
	int64_t size = pointer.type->size, stride = (int64_t)pointer.stride;
	/* Any number is a multiple of one byte, so that stride is no sign of indexing. */
	return size > 1 && !is_link(pointer.type) && (stride == size || pointer.offset < stride);
}

int64_t value_place(struct value pointer)
{
	if (pointer.base != VALUE_POINTER)
		return -1;
	const struct type *type = pointer.type;
	int64_t offset = pointer.offset, folded = modulo(offset, type->size);
	if (!type_is_record(type))
		return folded;
	/*
	 * Beyond the object may lie the next of an array, or the rest of a larger one that it was
	 * cast to. Only indexing shows that it is an array.
	 */
	if (!pointer.stride)
		return offset < type->size || type->is_open ? offset : -1;
	/* An open type forms no array, though tail[i - 1] may look like a step along one. */
	if (type->is_open)
		return is_in_one_array(pointer) ? offset : -1;
	if (pointer.stride % (uint64_t)type->size == 0)
		return offset == folded || is_other_element(pointer) ? folded : -1;
	return offset == folded && is_in_one_array(pointer) ? offset : -1;
}
