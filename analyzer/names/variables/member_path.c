#include "analyzer/names/variables/member_path.h"

#include <ctype.h>

#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/types/inside.h"
#include "base/text.h"

enum {
	MOST_VISITS = 200 /* of members, in one search: unions within unions multiply */
};

struct member_search {
	struct arena *arena;
	const struct type *wanted;
	int visits;
};

static bool has_method(const struct type *record, const char *name)
{
	DIE_FOREACH(child, record->die)
		if (child->tag == DW_TAG_subprogram &&
		    (name ? text_starts_with(die_name(child) ?: "", name)
			  : !die_attribute(child, DW_AT_artificial)))
			return true;
	return false;
}

/* A lambda, a Rust closure, or what gcc passes to the body of an OpenMP construct. */
static bool is_closure(const struct type *record)
{
	const char *name = die_name(record->die);
	if (name)
		return text_starts_with(name, "{closure") || text_starts_with(name, ".omp_data") ||
		       text_starts_with(name, "<lambda");
	return !record->alias &&
	       (!die_attribute(record->die, DW_AT_decl_line) || has_method(record, "operator()"));
}

static const char *without_prefix(const char *name, const char *prefix)
{
	return text_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

bool member_path_is_among(const char *name, const char *const *words)
{
	name = without_prefix(name, "m_");
	name += strspn(name, "_");
	for (; *words; words++) {
		size_t length = strlen(*words);
		if (!strncasecmp(name, *words, length) && (!name[length] || name[length] == '_'))
			return true;
	}
	return false;
}

/* Whether a C++ class holds nothing but one block, for which it then stands. */
static bool is_one_block(const struct type *record)
{
	static const char *const limits[] = { "end", "cap", "capacity", "last", "finish", NULL };
	static const char *const vague[] = { "data",   "ptr",	   "p",	      "at",    "buf",
					     "buffer", "begin",	   "start",   "first", "mem",
					     "items",  "elements", "storage", "array", NULL };
	const struct member *only = NULL;
	for (size_t i = 0; i < record->member_count; i++) {
		const struct member *member = &record->members[i];
		if (member->type->kind == TYPE_SCALAR ||
		    member_path_is_among(member->name ?: "", limits))
			continue;
		if (only || member->type->kind != TYPE_POINTER || !member->name)
			return false;
		only = member;
	}
	return only && die_language(record->die) != DW_LANG_Rust && has_method(record, NULL) &&
	       (member_path_is_among(only->name, vague) ||
		type_alike(type_of_value(only->type->die), type_first_argument(record->die)));
}

/* Rust describes a Box<[T]> outside any namespace, and an enum's variants as a union's members. */
static bool is_container(const struct type *record)
{
	return type_is_foreign(record) ||
	       (!die_is_in_c(record->die) && library_has_file(lines_declared(record->die).file)) ||
	       (die_language(record->die) == DW_LANG_Rust &&
		(record->kind == TYPE_UNION || library_has_function(die_name(record->die)) ||
		 text_starts_with(die_name(record->die) ?: "", "*")));
}

/* Adds the member to a path that starts inside it. */
static void add_member(struct arena *arena, const struct type *record, const struct member *member,
		       struct member_path *path)
{
	const char *name = member->name;
	bool is_rust = die_language(record->die) == DW_LANG_Rust;
	if (!name || path->is_captured)
		return;
	if (is_closure(record)) {
		name = without_prefix(without_prefix(name, "_ref__"), "__");
		bool is_self = text_equal(name, "this") || text_equal(name, "self");
		path->text = is_self && *path->text == '.'
				     ? path->text + 1
				     : arena_format(arena, "%s%s", name, path->text) ?: "";
		path->is_captured = true;
	} else if (!is_container(record) && is_one_block(record) &&
		   (*path->text != '.' || has_method(record, "operator->"))) {
		path->hidden = name;
	} else if (!is_container(record)) {
		bool is_numbered =
			is_rust && text_starts_with(name, "__") && isdigit((unsigned char)name[2]);
		if (is_numbered && record->member_count == 1)
			return;
		path->text = arena_format(arena, ".%s%s", is_numbered ? name + 2 : name, path->text)
				     ?: "";
		path->hidden = NULL;
		path->members++;
	}
}

static void add_subscript(struct arena *arena, struct member_path *path)
{
	if (!path->is_captured)
		path->text = arena_format(arena, "[]%s", path->text) ?: "";
}

static bool descend(struct member_search *search, const struct type *type, int64_t offset,
		    struct member_path *path);

/* It fails where several members of a union could be meant, unless it is a Rust enum. */
static bool descend_members(struct member_search *search, const struct type *record, int64_t offset,
			    struct member_path *path)
{
	struct member_path inner = *path, found = *path;
	int count = 0;
	for (size_t i = 0; i < record->member_count; i++, inner = *path) {
		const struct member *member = &record->members[i];
		if (member->bit_size || offset < member->offset ||
		    (offset - member->offset >= member->size && !member->type->is_open) ||
		    !descend(search, member->type, offset - member->offset, &inner))
			continue;
		add_member(search->arena, record, member, &inner);
		found = count++ ? found : inner;
		if (record->kind != TYPE_UNION)
			break;
	}
	if (count > 1 && !is_container(record))
		return false;
	*path = found;
	return count;
}

static bool descend(struct member_search *search, const struct type *type, int64_t offset,
		    struct member_path *path)
{
	const struct type *wanted = search->wanted;
	if (++search->visits > MOST_VISITS)
		return false;
	if (!offset && (wanted ? type_alike(type, wanted) : type->kind == TYPE_POINTER))
		return true;
	if (type->kind == TYPE_ARRAY) {
		bool found = descend(search, type->element, offset % type->element->size, path);
		if (found)
			add_subscript(search->arena, path);
		return found;
	}
	/* A container's method may belong to a base or a part that has no members of its own. */
	return descend_members(search, type, offset, path) ||
	       (wanted && wanted->is_library && type->is_library);
}

bool member_path_prepend(struct arena *arena, struct member_path *path, const struct lvalue *at,
			 const struct type *wanted)
{
	struct member_search search = { arena, type_is_record(wanted) ? wanted : NULL };
	/* Inside a block, a pointer or container is an element. A struct may be anything. */
	if (at->type && (at->offset < 0 || (at->root.shifted && !type_is_foreign(at->type))))
		return false;
	/* Through a void *, only the start of a struct is known. */
	if (!at->type && !at->indexed)
		return search.wanted && !at->offset && !at->root.shifted;
	/* A base class's pointer may be all that is known of a derived object. */
	bool is_base = search.wanted && !at->offset && type_is_record(at->type) &&
		       at->type->size < wanted->size && inside_part(wanted, 0, at->type) == 0;
	if (at->type && !is_base && !descend(&search, at->type, at->offset, path))
		return false;
	/* A block of pointers is an array, though a peeled loop has no index for its first. */
	bool is_first_pointer = at->type && at->type->kind == TYPE_POINTER &&
				at->root.kind != ROOT_VARIABLE && at->root.kind != ROOT_ARGUMENT;
	if (at->indexed || at->root.shifted || is_first_pointer)
		add_subscript(arena, path);
	return true;
}
