#include "analyzer/diagnose/sharing/separation.h"

#include <inttypes.h>

#include "analyzer/diagnose/declaration.h"
#include "analyzer/diagnose/fix_wording.h"
#include "base/number.h"
#include "base/text.h"

#define LINE CACHE_LINE_TEXT

enum {
	WORD_BYTES = 8 /* anything wider may be aligned only to this */
};

struct own_type own_type_at(const struct side *side, size_t level)
{
	while (level < side->levels->row_count && !table_int(side->levels, level, "is_own"))
		level++;
	return (struct own_type){ table_int(side->levels, level, "type_id"),
				  table_text(side->levels, level, "type") };
}

int64_t separation_padding(const struct separation *it)
{
	return CACHE_LINE_BYTES -
	       MIN(MIN(it->low->touch->width, it->high->touch->width), WORD_BYTES);
}

const char *separation_allocation(const struct separation *it, const struct side *side)
{
	/* What processes share is mapped, and so starts on a page. */
	if (!text_equal(side->kind, "heap") || side->touch->memory < 0 ||
	    !separation_can_align(it) || text_equal(side->allocator, "mmap") ||
	    text_equal(side->allocator, "mremap"))
		return "";
	return fix_wording_aligning(it->language, side->allocator);
}

/* As the source calls it: C and C++ have the keyword, the others do not. */
static const char *source_name(const struct separation *it, const char *type)
{
	if (it->language != LANGUAGE_FORTRAN || !text_starts_with(type, "struct "))
		return type;
	return strrchr(type, ':') ? strrchr(type, ':') + 1 : type + strlen("struct ");
}

struct error *separate_by_type(const struct separation *it, const struct side *side,
			       struct own_type own, const char *lead)
{
	static const char *const means[LANGUAGES] = {
		[LANGUAGE_UNKNOWN] = "an alignment of " LINE " bytes on",
		[LANGUAGE_C] = "_Alignas(" LINE ") on the first member of",
		[LANGUAGE_CXX] = "alignas(" LINE ") on",
		[LANGUAGE_RUST] = "#[repr(align(" LINE "))] on",
	};
	const char *type = source_name(it, own.name ?: "its type");
	int64_t padding = separation_padding(it);
	TRY(declaration_align(it->db, own.id, padding, &it->remedy->declaration));
	if (separation_can_align(it))
		it->remedy->advice = text_format("%s with %s %s.%s", lead, means[it->language],
						 type, separation_allocation(it, side));
	else if (it->language == LANGUAGE_GO)
		it->remedy->advice = text_format("%s with `_ [%" PRId64 "]byte` at the end of %s.",
						 lead, padding, type);
	else
		it->remedy->advice = text_format("%s with %" PRId64
						 " bytes of padding at the end of the type %s.",
						 lead, padding, type);
	TRY_ALLOC(it->remedy->advice);
	return NULL;
}

struct error *separate_by_wrapper(const struct separation *it, const struct side *side,
				  const char *lead, const char *what)
{
	static const char *const wrappers[LANGUAGES][2] = {
		[LANGUAGE_UNKNOWN] = { "a struct that is aligned to " LINE " bytes" },
		[LANGUAGE_C] = { "PADDED(its type), and use its `value`",
				 "#define PADDED(type) struct { _Alignas(" LINE ") type value; }" },
		[LANGUAGE_CXX] = { "Padded<its type>, and use its `value`",
				   "template <typename T>\nstruct alignas(" LINE
				   ") Padded {\n    T value;\n};" },
		[LANGUAGE_RUST] = { "Padded, and use its `.0`",
				    "#[derive(Default)]\n#[repr(align(" LINE
				    "))]\nstruct Padded<T>(T);" },
		[LANGUAGE_GO] = { "Padded[its type], and use its `Value`",
				  "type Padded[T any] struct {\n\tValue T\n\t_     [" LINE
				  "]byte\n}" },
		[LANGUAGE_FORTRAN] = { "a derived type that ends in `integer(1) :: pad(" LINE
				       ")`" },
	};
	const char *const *wrapper = wrappers[it->language];
	TRY_ALLOC(it->remedy->advice = text_format("%s: wrap %s in %s.%s", lead, what, wrapper[0],
						   separation_allocation(it, side)));
	TRY_ALLOC(!wrapper[1] || (it->remedy->declaration = strdup(wrapper[1])));
	return NULL;
}
