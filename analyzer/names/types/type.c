#include "analyzer/names/types/type.h"

#include "analyzer/names/dwarf/debug_info.h"
#include "base/number.h"
#include "base/text.h"

enum {
	DEEPEST_NESTING = 64,
	MOST_JOINED_NAMES_BYTES = 60,
};

/* More than any address space, and small enough that sums of sizes cannot overflow. */
static const int64_t LARGEST_BYTES = INT64_C(1) << 48;

typedef VEC(struct member) members;

static struct type *convert(struct die *die, int depth);

static struct arena *arena_of(const struct die *die)
{
	return die->unit->file->arena;
}

static int64_t size_of(const struct die *die, uint16_t name, int64_t fallback)
{
	int64_t size = die_number(die, name, fallback);
	return size >= 0 && size <= LARGEST_BYTES ? size : -1;
}

static struct type *make(struct die *die, enum type_kind kind, int64_t size)
{
	struct type *type = size >= 0 ? ARENA_NEW(arena_of(die), struct type) : NULL;
	if (type)
		*type = (struct type){ kind, die, .size = size, .alignment = MAX(size & -size, 1) };
	return type;
}

static struct type *convert_scalar(struct die *die)
{
	struct type *type = make(die, TYPE_SCALAR, size_of(die, DW_AT_byte_size, -1) ?: -1);
	int64_t encoding = die_number(die, DW_AT_encoding, 0);
	if (type)
		type->is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
	return type;
}

/* Fortran's character(n). */
static struct type *convert_string(struct die *die)
{
	struct type *type = convert_scalar(die);
	if (type)
		type->alignment = 1;
	return type;
}

static struct type *make_array(struct die *die, struct type *element, int64_t count)
{
	if (!element || !element->size || count < 0 || count > LARGEST_BYTES / element->size)
		return NULL;
	struct type *array = make(die, TYPE_ARRAY, count * element->size);
	if (array) {
		array->element = element;
		array->alignment = element->alignment;
		array->is_open = count <= 1;
	}
	return array;
}

static int64_t usual_lower_bound(const struct die *die)
{
	int64_t language = die_language(die);
	return text_equal(die_language_name(die), "fortran") || language == DW_LANG_Ada83 ||
	       language == DW_LANG_Ada95 || language == DW_LANG_Pascal83;
}

int64_t type_range_start(const struct die *range)
{
	int64_t first = die_number(range, DW_AT_lower_bound, usual_lower_bound(range));
	return MIN(MAX(first, -LARGEST_BYTES), LARGEST_BYTES);
}

int64_t type_range_length(const struct die *range)
{
	const int64_t unknown = INT64_MIN;
	int64_t last = die_number(range, DW_AT_upper_bound, unknown);
	int64_t first = die_number(
		range, DW_AT_lower_bound,
		die_attribute(range, DW_AT_lower_bound) ? unknown : usual_lower_bound(range));
	bool known = first >= -LARGEST_BYTES && first <= last && last <= LARGEST_BYTES;
	return MAX(size_of(range, DW_AT_count, known ? last + 1 - first : 0), 0);
}

/* Fortran's allocatable array is not its elements but a descriptor, which starts with their
 * address. */
static struct type *convert_descriptor(struct die *die, const struct attribute *data)
{
	bool is_first = data->kind == ATTRIBUTE_BYTES && data->size == 2 &&
			data->bytes[0] == DW_OP_push_object_address &&
			data->bytes[1] == DW_OP_deref;
	return is_first ? make(die, TYPE_POINTER, sizeof(uint64_t)) : NULL;
}

/* All dimensions as one, since only the element matters. */
static struct type *convert_array(struct die *die, int depth)
{
	const struct attribute *data = die_attribute(die, DW_AT_data_location);
	if (data)
		return convert_descriptor(die, data);
	int64_t count = 1;
	DIE_FOREACH(range, die)
		if (__builtin_mul_overflow(count, type_range_length(range), &count))
			return NULL;
	return make_array(die, convert(die_type(die), depth), count);
}

static bool place_bit_field(const struct die *die, struct member *member)
{
	int64_t bit = size_of(die, DW_AT_data_bit_offset, -1);
	if (bit < 0) {
		/* The older form counts from the most significant bit of a storage unit. */
		int64_t unit_bytes = size_of(die, DW_AT_byte_size, member->type->size);
		bit = (member->offset + unit_bytes) * 8 - member->bit_size -
		      (int32_t)die_number(die, DW_AT_bit_offset, 0);
	}
	member->offset = bit / 8;
	member->bit_offset = bit % 8;
	member->size = (member->bit_offset + member->bit_size + 7) / 8;
	return bit >= 0;
}

/* _Alignas, on a member or on one of the typedefs that it is declared with. */
static int64_t stated_alignment(const struct die *die)
{
	int64_t alignment = size_of(die, DW_AT_alignment, 1);
	for (int i = 0; i < DEEPEST_NESTING && die_is(die = die_type(die), DW_TAG_typedef); i++)
		alignment = MAX(alignment, size_of(die, DW_AT_alignment, 1));
	return alignment;
}

static bool read_member(struct die *die, int depth, struct member *member)
{
	/* A static member is only declared, and only a run knows a virtual base's place. */
	const struct attribute *place = die_attribute(die, DW_AT_data_member_location);
	if ((die->tag != DW_TAG_member && die->tag != DW_TAG_inheritance) ||
	    die_attribute(die, DW_AT_declaration) || (place && place->kind != ATTRIBUTE_NUMBER))
		return false;
	*member = (struct member){
		.name = die_name(die),
		.declared = die_type(die),
		.type = convert(die_type(die), depth),
		.offset = size_of(die, DW_AT_data_member_location, 0),
		.bit_size = size_of(die, DW_AT_bit_size, 0),
		.is_base = die->tag == DW_TAG_inheritance,
	};
	if (!member->type || member->offset < 0 ||
	    (type_is_record(member->type) && !member->type->member_count))
		return false;
	member->size = member->type->size;
	member->alignment = MAX(stated_alignment(die), member->type->alignment);
	if (member->name && text_starts_with(member->name, "_vptr")) {
		member->name = "_vptr";
		member->is_vtable = true;
		member->type = make(member->type->die, TYPE_SCALAR, member->size);
	}
	return member->type && (member->bit_size <= 0 || place_bit_field(die, member));
}

/* An address cannot tell apart the bit fields of one byte. */
static bool join_bit_field(struct arena *arena, struct member *last, const struct member *next)
{
	if (last->bit_size <= 0 || next->bit_size <= 0 || next->offset < last->offset ||
	    next->offset >= last->offset + last->size || !last->name || !next->name)
		return false;
	if (!text_ends_with(last->name, "|..."))
		last->name = arena_format(arena, "%s|%s", last->name,
					  strlen(last->name) < MOST_JOINED_NAMES_BYTES ? next->name
										       : "...");
	last->size = MAX(last->size, next->offset + next->size - last->offset);
	last->bit_size = (next->offset - last->offset) * 8 + next->bit_offset + next->bit_size -
			 last->bit_offset;
	return true;
}

/* Whether it takes more room than `members` shows: an empty class, a descriptor, the unknown. */
static bool is_understated(struct die *die, int depth)
{
	if (die->tag == DW_TAG_inheritance)
		return die_attribute(die, DW_AT_virtuality);
	if (die->tag != DW_TAG_member || die_attribute(die, DW_AT_declaration))
		return false;
	const struct type *type = convert(die_type(die), depth);
	return !type || (type_is_record(type) && type->size && !type->member_count) ||
	       die_attribute(type->die, DW_AT_data_location);
}

static void read_members(struct type *type, struct die *parent, int depth, members *list)
{
	DIE_FOREACH(child, parent) {
		struct member member;
		type->is_partial |= is_understated(child, depth);
		if (child->tag == DW_TAG_variant_part || child->tag == DW_TAG_variant) {
			type->kind = TYPE_UNION;
			if (depth < DEEPEST_NESTING)
				read_members(type, child, depth + 1, list);
		} else if (read_member(child, depth, &member) &&
			   member.offset + member.size <= type->size &&
			   !(list->count &&
			     join_bit_field(arena_of(parent), &list->items[list->count - 1],
					    &member))) {
			arena_check(arena_of(parent), vec_push(list, member));
		}
	}
}

static bool is_in_library(const struct die *die)
{
	const char *name = NULL;
	for (int i = 0; i < DEEPEST_NESTING && (die = die_scope(die)); i++)
		name = die_name(die);
	return text_equal(name, "std") || text_equal(name, "__gnu_cxx") ||
	       text_equal(name, "core") || text_equal(name, "alloc") ||
	       text_equal(name, "hashbrown");
}

/* Libraries keep a value that may not exist yet in raw storage, named after its true type. */
static struct die *buffered_type(struct die *die)
{
	const char *name = die_name(die) ?: "";
	if (text_starts_with(name, "__aligned_membuf<") ||
	    text_starts_with(name, "__aligned_buffer<") || text_starts_with(name, "MaybeUninit<"))
		DIE_FOREACH(child, die)
			if (child->tag == DW_TAG_template_type_parameter)
				return die_type(child);
	return NULL;
}

/* A C++ compiler defines a class in only some of the units that use it. */
static struct die *definition_of(struct die *declaration)
{
	struct die *signed_type = die_follow(declaration, DW_AT_signature);
	if (signed_type)
		return signed_type;
	/* In C, two units may mean different things by one name. */
	if (die_is_in_c(declaration))
		return NULL;
	const char *name = die_qualified_name(declaration);
	return name ? debug_info_class_named(declaration->unit->file->info, name) : NULL;
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return COMPARE(a->offset, b->offset) ?: COMPARE(a->size, b->size);
}

static struct type *convert_record(struct die *die, int depth)
{
	if (die_attribute(die, DW_AT_declaration) || die_attribute(die, DW_AT_signature))
		return convert(definition_of(die), depth);
	if (buffered_type(die))
		return convert(buffered_type(die), depth);
	struct type *type = make(die, die->tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT,
				 size_of(die, DW_AT_byte_size, -1));
	if (!type)
		return NULL;
	AUTO_VEC members list = { 0 };
	read_members(type, die, depth, &list);
	if (type->kind == TYPE_STRUCT)
		vec_sort(&list, compare_members);
	type->members = arena_copy(arena_of(die), list.items, list.count, sizeof(*list.items));
	type->member_count = type->members ? list.count : 0;
	type->is_library = is_in_library(die);

	int64_t alignment = 1;
	VEC_FOREACH(member, &list) {
		alignment = MAX(alignment, member->alignment);
		type->is_open = type->kind == TYPE_STRUCT && member->type->is_open;
	}
	type->alignment = MAX(size_of(die, DW_AT_alignment, MIN(alignment, type->alignment)), 1);
	return type;
}

/* A typedef names what has no better name: uint64_t, or an anonymous struct; not value_type. */
static struct type *convert_typedef(struct die *die, int depth)
{
	struct type *type = convert(die_type(die), depth);
	if (!type || type->kind == TYPE_ARRAY || type->kind == TYPE_POINTER ||
	    (type_is_record(type) ? type->alias || die_name(type->die) : die_scope(die) != NULL))
		return type;
	struct type *named = arena_copy(arena_of(die), type, 1, sizeof(*type));
	if (named) {
		named->alias = die;
		named->layout = NULL;
	}
	return named;
}

static struct type *convert_new(struct die *die, int depth)
{
	switch (die->tag) {
	case DW_TAG_typedef:
		return convert_typedef(die, depth);
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return convert(die_type(die), depth);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return make(die, TYPE_POINTER, sizeof(uint64_t));
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_ptr_to_member_type:
	case DW_TAG_subroutine_type: /* only Go's have a size */
		return convert_scalar(die);
	case DW_TAG_string_type:
		return convert_string(die);
	case DW_TAG_array_type:
		return convert_array(die, depth);
	default:
		return die_is_record(die) ? convert_record(die, depth) : NULL;
	}
}

/* An entry that is met again while it is being converted has no type, so types form no cycle. */
static struct type *convert(struct die *die, int depth)
{
	if (!die || depth > DEEPEST_NESTING || die->tag == DW_TAG_subprogram)
		return NULL;
	if (!TAKE_OR(die->interpreted, true))
		die->meaning = convert_new(die, depth + 1);
	return die->meaning;
}

struct type *type_of(struct die *die)
{
	return convert(die, 0);
}
