#include "analyzer/names/union_member.h"

#include <ctype.h>

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/source_text.h"
#include "analyzer/names/types/inside.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_LEAVES = 32,
	DEEPEST = 8,
	SEARCHED_BYTES = 256, /* of a union, for the type that an instruction has */
};

/* A member that may be meant, with those that it lies in. Offsets are from the union's start. */
struct union_leaf {
	struct {
		const struct member *member;
		int64_t offset;
	} steps[DEEPEST];
	int depth;
	const struct type *type; /* never an array */
};

struct leaf_search {
	struct union_leaf leaves[MOST_LEAVES];
	size_t count; /* above MOST_LEAVES, nothing is known */
	const struct deduction *code;
	const char *line;
};

/* Adds the leaves at an offset. `through`, unless NULL, is a type that they must lie in. */
static void gather(struct leaf_search *search, struct union_leaf leaf, struct type *type,
		   int64_t offset, const struct type *through)
{
	type = type_element(type);
	if (!type->size || search->count > MOST_LEAVES)
		return;
	offset %= type->size;
	if (type_alike(type, through) && offset == search->code->offset)
		through = NULL;
	if (!type_is_record(type) || type_is_foreign(type) || leaf.depth == DEEPEST) {
		leaf.type = type;
		if (!through && leaf.depth && search->count++ < MOST_LEAVES)
			search->leaves[search->count - 1] = leaf;
		return;
	}
	int64_t start = leaf.depth ? leaf.steps[leaf.depth - 1].offset : 0;
	leaf.depth++;
	for (const struct member *member = type->members;
	     member < type->members + type->member_count; member++) {
		leaf.steps[leaf.depth - 1].member = member;
		leaf.steps[leaf.depth - 1].offset = start + member->offset;
		if (offset >= member->offset && offset - member->offset < member->size)
			gather(search, leaf, member->type, offset - member->offset, through);
	}
}

static bool has_only_numbers(const struct type *type)
{
	for (size_t i = 0; i < type->member_count; i++)
		if (type_is_record(type->members[i].type) ||
		    type->members[i].type->kind == TYPE_ARRAY)
			return false;
	return true;
}

static void gather_all(struct leaf_search *search, const struct named_instruction *instruction,
		       struct type *whole)
{
	struct union_leaf none = { 0 };
	int64_t offset = search->code->offset;
	const struct field_range *own =
		instruction->field ? layout_range_at(instruction->layout, offset) : NULL;
	if (own && type_alike(own->field->alternatives, whole))
		gather(search, none, whole, (offset - own->lo) % own->stride, NULL);
	else if (instruction->type && !type_is_byte(instruction->type))
		for (int64_t at = offset; at < MIN(whole->size, SEARCHED_BYTES); at++)
			gather(search, none, whole, at, instruction->type);
	else if (has_only_numbers(whole))
		gather(search, none, whole, 0, NULL);
}

/* As in u.name or u->name. */
static bool names_member(const char *line, const char *name)
{
	for (const char *at = line; name && *name && (at = strstr(at, name)); at++) {
		char next = at[strlen(name)];
		if (at > line &&
		    (at[-1] == '.' || (at > line + 1 && text_starts_with(at - 2, "->"))) &&
		    !isalnum((unsigned char)next) && next != '_')
			return true;
	}
	return false;
}

static bool is_on_line(const struct leaf_search *search, const struct union_leaf *leaf)
{
	for (int i = 0; i < leaf->depth; i++)
		if (leaf->steps[i].member->name &&
		    !names_member(search->line, leaf->steps[i].member->name))
			return false;
	return true;
}

static bool has_likely_number(const struct leaf_search *search, const struct union_leaf *leaf)
{
	enum x86_number number = search->code->likely_number;
	return number && leaf->type->is_float == (number == X86_NUMBER_FLOAT);
}

static bool has_pointee(const struct leaf_search *search, const struct union_leaf *leaf)
{
	return search->code->result && leaf->type->kind == TYPE_POINTER &&
	       type_alike(type_of_value(leaf->type->die), search->code->result);
}

/* A plain move of a word may copy the whole union, or a part of it. */
static bool has_width(const struct leaf_search *search, const struct union_leaf *leaf)
{
	const struct deduction *code = search->code;
	return leaf->type->size == code->width &&
	       (code->likely_number || code->width < sizeof(int32_t));
}

/* Keeps the leaves that pass a test, if any does. */
static void sift(struct leaf_search *search,
		 bool (*passes)(const struct leaf_search *, const struct union_leaf *))
{
	size_t kept = 0;
	for (size_t i = 0; i < search->count; i++)
		if (passes(search, &search->leaves[i]))
			search->leaves[kept++] = search->leaves[i];
	search->count = kept ?: search->count;
}

/* How many steps the leaves have in common, from one that they all take. */
static int common_depth(const struct union_leaf *first, const struct union_leaf *end)
{
	int depth = first->depth;
	for (const struct union_leaf *leaf = first; leaf < end; leaf++)
		for (int i = 0; i < depth; i++)
			if (i == leaf->depth || leaf->steps[i].member != first->steps[i].member)
				depth = i;
	return depth;
}

/* A union without a name is called by its members, after the last dot. */
static const char *prefix_of(struct arena *arena, const struct field *whole)
{
	const char *bar = strchr(whole->name, '|');
	if (!bar)
		return arena_format(arena, "%s.", whole->name);
	const char *dot = memrchr(whole->name, '.', (size_t)(bar - whole->name));
	return arena_format(arena, "%.*s", dot ? (int)(dot + 1 - whole->name) : 0, whole->name);
}

static const char *spell(struct arena *arena, const struct union_leaf *leaf, int depth)
{
	const char *text = "";
	for (int i = 0; text && i < depth; i++)
		if (leaf->steps[i].member->name)
			text = arena_format(arena, "%s%s%s", text, *text ? "." : "",
					    leaf->steps[i].member->name);
	return text && *text ? text : NULL;
}

/* Two structs that overlay each other have the same bytes under two names: "key.tag|value.tag". */
static struct field *field_of(struct naming *naming, const struct leaf_search *search,
			      struct field *whole)
{
	struct arena *arena = &naming->arena;
	const struct union_leaf *first = search->leaves, *second = first,
				*end = first + search->count;
	while (second < end && second->steps->member == first->steps->member)
		second++;
	int depth = common_depth(first, second),
	    other = second < end ? common_depth(second, end) : 0;
	if (second < end && (depth < 2 || other < 2))
		return whole;
	const char *prefix = prefix_of(arena, whole), *name = spell(arena, first, depth);
	const char *more = other ? spell(arena, second, other) : "";
	if (!prefix || !name || !more)
		return whole;
	struct field model = {
		.name = arena_format(arena, "%s%s%s%s", prefix, name, other ? "|" : "", more),
		.leaf = first->steps[depth - 1].member,
		.offset = whole->offset + first->steps[depth - 1].offset,
		.size = first->steps[depth - 1].member->size,
	};
	return model.name ? layout_add_member(&naming->layouts, whole, model) ?: whole : whole;
}

static struct field *find_member(struct naming *naming, const struct named_instruction *instruction,
				 struct field *whole)
{
	struct leaf_search search = { .code = instruction->deduction };
	/* An access that is wider than a word copies several members. */
	if (search.code->width > sizeof(uint64_t))
		return whole;
	gather_all(&search, instruction, (struct type *)whole->alternatives);
	if (!search.count || search.count > MOST_LEAVES)
		return whole;
	const struct source_frame *frame = instruction->frames;
	search.line = source_text_line(naming, instruction->module, frame->file, frame->line) ?: "";
	sift(&search, has_likely_number);
	sift(&search, is_on_line);
	sift(&search, has_pointee);
	sift(&search, has_width);
	return field_of(naming, &search, whole);
}

struct field *union_member_of(struct naming *naming, struct named_instruction *instruction,
			      struct field *field)
{
	/* A Rust enum is copied whole, whichever variant it holds. */
	if (!field || !field->alternatives || !instruction || !instruction->deduction ||
	    instruction->fold || type_is_foreign(field->alternatives) ||
	    die_language(field->alternatives->die) == DW_LANG_Rust)
		return field;
	struct union_use **link = &instruction->unions;
	while (*link && (*link)->whole != field)
		link = &(*link)->next;
	if (!*link) {
		struct union_use use = { field, find_member(naming, instruction, field) };
		*link = arena_copy(&naming->arena, &use, 1, sizeof(use));
	}
	return *link ? (*link)->member : field;
}
