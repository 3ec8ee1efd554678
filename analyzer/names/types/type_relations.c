/* What type.h tells of finished types: their parts, whose they are, and which are alike. */
#include "analyzer/names/dwarf/debug_info.h"
#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/types/type.h"
#include "base/text.h"

struct type *type_constructed_by(const struct die *function)
{
	const struct die *owner = die_scope(function);
	const char *name = die_name(function),
		   *class = die_is_record(owner) ? die_name(owner) : NULL;
	size_t length = class ? strcspn(class, "<") : 0;
	return length && name && strcspn(name, "<") == length && !strncmp(name, class, length)
		       ? type_of((struct die *)owner)
		       : NULL;
}

struct type *type_changed_by(const struct die *method)
{
	DIE_FOREACH(child, (struct die *)method) {
		if (!die_is_self(child))
			continue;
		const struct type *pointer = type_of_value(child);
		if (!pointer || pointer->kind != TYPE_POINTER ||
		    die_is(die_type(pointer->die), DW_TAG_const_type) ||
		    (die_language(child) == DW_LANG_Rust &&
		     !text_starts_with(die_name(pointer->die) ?: "", "&mut ")))
			return NULL;
		struct type *owner = type_of_value(pointer->die);
		return type_is_record(owner) && owner->member_count ? owner : NULL;
	}
	return NULL;
}

struct type *type_first_argument(const struct die *die)
{
	/* An inlined call, its abstract function and that one's declaration may each hold them. */
	for (int i = 0; i < 3; i++, die = die_origin(die))
		DIE_FOREACH(child, (struct die *)die)
			if (child->tag == DW_TAG_template_type_parameter)
				return type_of_value(child);
	return NULL;
}

struct type *type_element(struct type *type)
{
	while (type) {
		if (type->kind == TYPE_ARRAY)
			type = type->element;
		else if (type->is_library && type->member_count == 1 &&
			 type->members->type->kind == TYPE_ARRAY &&
			 type->members->size == type->size)
			type = type->members->type;
		else
			break;
	}
	return type;
}

bool type_is_lock(const struct type *type)
{
	const char *name = type_is_record(type) ? die_name(type->alias ?: type->die) ?: "" : "";
	return text_starts_with(name + strspn(name, "_"), "pthread_") ||
	       (*name && type->is_library && text_ends_with(name, "mutex")) ||
	       text_equal(name, "sem_t") || text_equal(name, "mtx_t") || text_equal(name, "cnd_t");
}

bool type_is_foreign(const struct type *type)
{
	if (!type_is_record(type) || type->is_library || type_is_lock(type))
		return true;
	/* The C library's own structs, and Rust's tuples and slices. */
	const char *name = die_name(type->alias ?: type->die) ?: "";
	return text_starts_with(name, "__") || name[0] == '(' || name[0] == '&';
}

bool type_is_own(const struct type *type)
{
	if (type_is_foreign(type) || debug_info_is_system(type->die->unit->file->info))
		return false;
	const char *name = die_name(type->die) ?: "";
	if (die_language(type->die) == DW_LANG_Go)
		return !library_has_go_name(name);
	/* Closures and wide pointers are structs that the compiler made. */
	if (name[0] == '{' || name[0] == '*' || name[0] == '<')
		return false;
	DIE_FOREACH(child, *name || type->alias ? NULL : type->die)
		if (text_starts_with(die_name(child) ?: "", "operator()"))
			return false;
	return !library_has_file(lines_declared(type->die).file);
}

bool type_is_polymorphic(const struct type *type)
{
	for (; type->member_count && !type->members->offset; type = type->members->type)
		if (type->members->is_vtable)
			return true;
	return false;
}

static bool have_same_members(const struct type *a, const struct type *b)
{
	for (size_t i = 0; i < a->member_count; i++)
		if (a->members[i].offset != b->members[i].offset ||
		    !text_equal(a->members[i].name, b->members[i].name))
			return false;
	return true;
}

/* Compilers differ on a declaration's line, even gcc and g++, so another module's says little. */
static bool have_one_declaration(const struct type *a, const struct type *b)
{
	if (die_number(a->die, DW_AT_decl_line, 0) == die_number(b->die, DW_AT_decl_line, 0))
		return true;
	return (a->die->unit->file->info != b->die->unit->file->info ||
		die_language(a->die) != die_language(b->die)) &&
	       have_same_members(a, b);
}

bool type_alike(const struct type *a, const struct type *b)
{
	if (!a || !b || a->kind != b->kind || a->size != b->size)
		return a == b;
	if (a->kind == TYPE_ARRAY)
		return type_alike(a->element, b->element);
	if (a->kind == TYPE_POINTER) {
		const struct type *to_a = type_of_value(a->die), *to_b = type_of_value(b->die);
		return (to_a && to_b && to_a->kind == TYPE_POINTER && to_b->kind == TYPE_POINTER) ||
		       (to_a && to_a->kind == TYPE_ARRAY ? to_a == to_b : type_alike(to_a, to_b));
	}
	if (a->kind == TYPE_SCALAR)
		return a->is_float == b->is_float;
	return a->die == b->die ||
	       (a->member_count == b->member_count &&
		text_equal(die_name(a->die), die_name(b->die)) && have_one_declaration(a, b));
}
