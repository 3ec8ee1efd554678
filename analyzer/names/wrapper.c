#include "analyzer/names/wrapper.h"

#include <string.h>

#include "analyzer/names/dwarf/library.h"
#include "base/number.h"
#include "base/text.h"

typedef bool text_test(const char *text, const char *pattern);

static bool matches_any(const char *text, text_test *test, const char *const *patterns)
{
	for (; text && *patterns; patterns++)
		if (test(text, *patterns))
			return true;
	return false;
}

static bool contains(const char *text, const char *pattern)
{
	return strcasestr(text, pattern);
}

bool wrapper_is_module(const struct named_module *module)
{
	static const char *const runtimes[] = {
		"libc.so",     "libc-2.",      "ld-linux",    "ld-2.",
		"ld-musl",     "libstdc++.",   "libc++.",     "libc++abi.",
		"libstd-",     "libgfortran.", "libjemalloc", "libmimalloc",
		"libtcmalloc", "libtbbmalloc", "libnuma.",    NULL,
	};
	return module && matches_any(text_basename(module->path), text_starts_with, runtimes);
}

bool wrapper_is_system_module(const struct named_module *module)
{
	static const char *const others[] = {
		"libm.so", "libm-2.",	 "libmvec.", "libpthread",	   "libgcc_s.", "libgomp.",
		"libomp.", "libatomic.", "[vdso]",   "libloadstone-heap.", NULL,
	};
	return wrapper_is_module(module) ||
	       (module && matches_any(text_basename(module->path), text_starts_with, others));
}

static bool is_standard_library(const struct source_frame *frame)
{
	static const char *const containers[] = { "absl::", "boost::", NULL };
	return library_has_function(frame->function) || library_has_file(frame->file) ||
	       matches_any(frame->function, text_starts_with, containers);
}

bool wrapper_is_container(const struct source_frame *frame)
{
	return frame->function && is_standard_library(frame) &&
	       !text_starts_with(frame->function, "operator new") &&
	       !text_starts_with(frame->function, "__r");
}

/* The last component of a qualified name, without its template arguments. */
static void own_name(const char *function, char *out, size_t size)
{
	size_t length = 0;
	int depth = 0;
	for (const char *at = function; *at; at++) {
		depth += *at == '<';
		if (!depth && *at == ':')
			length = 0;
		else if (!depth && length + 1 < size)
			out[length++] = *at;
		depth -= depth && *at == '>';
	}
	out[length] = '\0';
}

bool wrapper_has_signature(const struct die *function)
{
	const struct die *declaration = die_with(function, DW_AT_name);
	if (declaration)
		DIE_FOREACH(child, &declaration->unit->root)
			if (die_attribute(child, DW_AT_type) || child->tag == DW_TAG_base_type ||
			    child->tag == DW_TAG_imported_unit)
				return true;
	return false;
}

bool wrapper_returns_untyped(const struct die *function)
{
	const struct type *result = type_of_value(function);
	return result && result->kind == TYPE_POINTER && !type_of_value(result->die);
}

/* Even a symbol shows one: it ends in the name of its class twice, as in "heap<int>::heap". */
static bool is_constructor(const char *function)
{
	char name[128];
	own_name(function, name, sizeof(name));
	const char *first = strstr(function, name), *after = first ? first + strlen(name) : "";
	return *name && (*after == '<' || *after == ':') && strstr(after, name) &&
	       (first == function || first[-1] == ':');
}

bool wrapper_is_maker(const struct source_frame *frame)
{
	const struct type *result = type_of_value(frame->die);
	return result ? result->kind != TYPE_SCALAR
		      : frame->function && is_constructor(frame->function);
}

/* What picks the size itself, or returns a struct, knows what the memory is for. */
static bool passes_memory_on(const struct die *function)
{
	const struct type *result = type_of_value(function);
	if (!result || result->kind != TYPE_POINTER || type_is_record(type_of_value(result->die)))
		return false;
	DIE_FOREACH(child, (struct die *)die_with(function, DW_AT_name))
		if (child->tag == DW_TAG_formal_parameter)
			return true;
	return false;
}

/* As `template <class T> T *allocate(size_t)` does: only its caller knows what for. */
static bool returns_any_type(const struct die *function)
{
	const struct type *result = type_of_value(function),
			  *argument = type_first_argument(function);
	return result && result->kind == TYPE_POINTER && argument &&
	       type_of_value(result->die) == argument;
}

static struct die *parameter_from(struct die *child)
{
	while (child && child->tag != DW_TAG_formal_parameter)
		child = die_next(child);
	return child;
}

static bool have_one_signature(struct die *a, struct die *b)
{
	if (die_type(a) != die_type(b))
		return false;
	for (a = die_first_child(a), b = die_first_child(b);; a = die_next(a), b = die_next(b)) {
		a = parameter_from(a);
		b = parameter_from(b);
		if (!a || !b || die_type(a) != die_type(b))
			return !a && !b;
	}
}

/*
 * gcc merges identical functions before it inlines them, and describes all the copies as one's. The
 * other is left as a definition that has no code and was never inlined.
 */
static bool has_vanished_twin(const struct die *inlined)
{
	struct die *own = die_is(inlined, DW_TAG_inlined_subroutine) ? die_origin(inlined) : NULL;
	if (!own || !wrapper_returns_untyped(own))
		return false;
	if (TAKE_OR(own->twin_sought, true))
		return own->has_twin;
	DIE_FOREACH(other, own->parent)
		if (other != own && other->tag == DW_TAG_subprogram &&
		    !die_with(other, DW_AT_declaration) && !die_with(other, DW_AT_inline) &&
		    !die_attribute(other, DW_AT_low_pc) && !die_attribute(other, DW_AT_ranges) &&
		    have_one_signature(own, other))
			return own->has_twin = true;
	return false;
}

bool wrapper_is_function(const struct analysis_options *options, const struct source_frame *frame)
{
	static const char *const words[] = {
		"malloc",	 "calloc", "realloc", "zalloc", "memalign",
		"aligned_alloc", "strdup", "strndup", "memdup", "alloc_aligned",
		"operator new",	 "xmmap",  NULL,
	};
	if (!frame->function)
		return false;
	char name[128];
	own_name(frame->function, name, sizeof(name));
	for (size_t i = 0; i < options->wrapper_count; i++)
		if (text_equal(options->wrappers[i], frame->function) ||
		    text_equal(options->wrappers[i], name))
			return true;
	if (is_standard_library(frame) || has_vanished_twin(frame->die))
		return true;
	if (!wrapper_has_signature(frame->die) || contains(name, "memalign"))
		return matches_any(name, contains, words);
	if (contains(name, "alloc") && returns_any_type(frame->die))
		return true;
	return passes_memory_on(frame->die) &&
	       (matches_any(name, contains, words) ||
		(wrapper_returns_untyped(frame->die) && contains(name, "alloc")));
}

/* A reference that a container returns is to an element, or to the container itself. */
static bool is_pointer(const struct type *type)
{
	return type && type->kind == TYPE_POINTER && die_is(type->die, DW_TAG_pointer_type);
}

bool wrapper_keeps_block(const struct source_frame *frame)
{
	return wrapper_is_container(frame) && !is_pointer(type_of_value(frame->die));
}

bool wrapper_is_flat_table(const struct source_frame *frame)
{
	return frame->function && text_starts_with(library_owner(frame->function), "hashbrown::");
}

const char *wrapper_string_character(const struct source_frame *frame)
{
	static const char *const strings[][2] = {
		{ "std::__cxx11::basic_string<char,", "char" },
		{ "std::__cxx11::basic_string<wchar_t,", "wchar_t" },
		{ "std::__1::basic_string<char,", "char" },
	};
	const char *function = frame->function ?: "";
	if (text_starts_with(function, "void "))
		function += strlen("void ");
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		if (text_starts_with(function, strings[i][0]))
			return strings[i][1];
	return NULL;
}

struct type *wrapper_promised_type(const struct source_frame *frame)
{
	static const char *const generic[] = { "alloc::raw_vec::RawVec<", "alloc::boxed::Box<",
					       NULL };
	if (frame->function &&
	    matches_any(library_owner(frame->function), text_starts_with, generic))
		return type_first_argument(frame->die);
	if (text_starts_with(frame->function ?: "", "std::make_unique<"))
		return type_first_argument(frame->die);
	const struct type *result = type_of_value(frame->die);
	struct type *pointee = is_pointer(result) ? type_of_value(result->die) : NULL;
	/* Rust's raw allocator and C's string functions return bytes, whatever they are for. */
	return type_is_byte(pointee) && !text_equal(die_name(frame->die), "allocate") ? NULL
										      : pointee;
}
