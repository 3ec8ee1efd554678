#include "analyzer/diagnose/trial/lasting_change.h"

#include "analyzer/diagnose/fix_wording.h"
#include "analyzer/query/phrase.h"
#include "base/arch/cache_line.h"

#define LINE CACHE_LINE_TEXT

enum {
	MOST_VARIABLES_OF_SITE = 3 /* more go by the name of their site */
};

char *lasting_change_subjects(const fixables *objects, bool with_places)
{
	bool is_one_site = objects->count > MOST_VARIABLES_OF_SITE;
	VEC_FOREACH(it, objects)
		is_one_site &= text_equal(it->name, objects->items[0].name);
	if (is_one_site)
		return strdup(objects->items[0].name);
	char *list = strdup("");
	VEC_FOREACH(it, objects) {
		bool says_place = with_places && it->place && !strstr(it->label, it->place);
		AUTO_FREE char *one = says_place ? text_format("%s (%s)", it->label, it->place)
						 : strdup(it->label);
		list = phrase_append(
			list, it + 1 == objects->items + objects->count ? " and " : ", ", one);
	}
	return list;
}

static const char *pool_in(enum language language)
{
	switch (language) {
	case LANGUAGE_CXX:
		return "a pool (such as std::pmr::unsynchronized_pool_resource)";
	case LANGUAGE_RUST:
		return "an arena (such as one Vec, with indices for pointers)";
	default:
		return "a pool";
	}
}

static char *ask_for_huge_pages(const struct fixable *it, const char *subjects,
				enum fix_method method)
{
	const char *call = fix_wording_huge_pages(it->language);
	if (method == FIXED_IN_POOL)
		return text_format(
			"Take %s from memory that is aligned to 2 MiB and a multiple of that, for small blocks through %s. Call %s on that memory before it is first used.",
			subjects, pool_in(it->language), call);
	if (method == FIXED_BY_COPYING)
		return text_format(
			"Copy %s at the start, as its pages are its file's, to memory that is aligned to 2 MiB. Call %s on that memory first.",
			subjects, call);
	if (method == FIXED_IN_USED_MEMORY)
		return text_format(
			"Allocate %s with mmap, as its allocator gives it pages that are in use already. Call %s on it before it is first used.",
			subjects, call);
	return text_format("Call %s on %s before it is first used.", call, subjects);
}

static char *place_on_nodes(const struct fix *fix, const struct fixable *it, const char *subjects,
			    enum fix_method method)
{
	AUTO_FREE char *nodes = id_set_format(&fix->nodes);
	const struct placing_calls *calls = fix_wording_placing(it->language);
	bool binds = fix->kind == FIX_BIND;
	const char *verb = binds ? "Bind" : "Interleave", *where = binds ? "to node" : "over nodes";
	const char *call = binds ? calls->bind : calls->interleave;
	if (!nodes)
		return NULL;
	if (method == FIXED_IN_POOL)
		return text_format("Take %s from %s. %s that %s %s, with %s.", subjects,
				   pool_in(it->language), verb, where, nodes, call);
	if (method == FIXED_BY_COPYING)
		return text_format(
			"Copy %s at the start, as its pages are its file's. %s the copy %s %s, with %s.",
			subjects, verb, where, nodes, call);
	if (!it->allocator || it->is_mapped)
		return text_format(
			"%s %s %s %s: before it is first written, call mbind with %s on its whole pages.",
			verb, subjects, where, nodes, binds ? "MPOL_BIND" : "MPOL_INTERLEAVE");
	return text_format("%s %s %s %s, with %s.", verb, subjects, where, nodes, call);
}

/* Aligning the elements of an array would spread them out, which is not what was timed. */
static char *align_blocks(const struct fixable *it, const char *subjects)
{
	bool is_rust = it->language == LANGUAGE_RUST;
	bool is_of_new = fix_wording_is_of_new(it->language, it->allocator);
	if ((is_rust || is_of_new) && it->holds_single_values)
		return text_format("Put %s on the type that %s holds, or on a struct around it.%s",
				   is_rust ? "#[repr(align(" LINE "))]" : "alignas(" LINE ")",
				   subjects, fix_wording_aligning(it->language, it->allocator));
	const char *how = fix_wording_aligning(LANGUAGE_C, it->allocator);
	if (is_rust)
		how = " Allocate it with Layout::from_size_align(size, " LINE
		      "), or keep it in structs of that size under #[repr(align(" LINE "))].";
	else if (is_of_new)
		how = " Allocate it with operator new(size, std::align_val_t{" LINE
		      "}); a container needs an allocator that does so.";
	else if (it->language == LANGUAGE_FORTRAN)
		how = " Allocate it with C's aligned_alloc(" LINE
		      ", size), through bind(c) and c_f_pointer.";
	return text_format("Round the size of %s up to a multiple of " LINE ".%s", subjects, how);
}

char *lasting_change(const struct fix *fix, const fixables *objects, enum fix_method method)
{
	const struct fixable *first = &objects->items[0];
	AUTO_FREE char *named = lasting_change_subjects(objects, true);
	AUTO_FREE char *subjects =
		named ? text_format("%s%s", first->is_part ? "the memory that holds " : "", named)
		      : NULL;
	if (!subjects)
		return NULL;
	if (fix->kind == FIX_HUGE_PAGES)
		return ask_for_huge_pages(first, subjects, method);
	if (fix->kind == FIX_ALIGN)
		return align_blocks(first, subjects);
	if (fix_places_nodes(fix->kind))
		return place_on_nodes(fix, first, subjects, method);
	if (method == FIXED_IN_POOL)
		return text_format("Keep the blocks of %s between uses, in %s or a free list.",
				   subjects, pool_in(first->language));
	return text_format("Keep %s between uses. %s%s.", subjects,
			   objects->count > 1 ? "For each: " : "To do so, ",
			   fix_wording_keeping(first->language, first->is_mapped));
}
