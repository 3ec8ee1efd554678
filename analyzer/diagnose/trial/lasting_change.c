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

static char *ask_for_huge_pages(const struct fixable *it, const char *subjects, bool was_pooled)
{
	const char *call = fix_wording_huge_pages(it->language);
	if (was_pooled)
		return text_format(
			"Take %s from memory that is aligned to 2 MiB and a multiple of that, for small blocks through %s. Call %s on that memory before it is first written.",
			subjects, pool_in(it->language), call);
	return text_format("Call %s on %s before it is first written.", call, subjects);
}

static char *place_on_nodes(const struct fix *fix, const struct fixable *it, const char *subjects,
			    bool was_pooled)
{
	AUTO_FREE char *nodes = id_set_format(&fix->nodes);
	const struct placing_calls *calls = fix_wording_placing(it->language);
	bool binds = fix->kind == FIX_BIND;
	const char *verb = binds ? "Bind" : "Interleave", *where = binds ? "to node" : "over nodes";
	if (!nodes)
		return NULL;
	if (!it->allocator || it->is_mapped)
		return text_format(
			"%s %s %s %s: before it is first written, call mbind with %s on its whole pages.",
			verb, subjects, where, nodes, binds ? "MPOL_BIND" : "MPOL_INTERLEAVE");
	if (was_pooled)
		return text_format("Take %s from %s. %s that %s %s, with %s.", subjects,
				   pool_in(it->language), verb, where, nodes,
				   binds ? calls->bind : calls->interleave);
	return text_format("%s %s %s %s, with %s.", verb, subjects, where, nodes,
			   binds ? calls->bind : calls->interleave);
}

static char *align_blocks(const struct fixable *it, const char *subjects)
{
	bool is_of_new = text_equal(it->allocator, "new");
	if (it->language == LANGUAGE_RUST || is_of_new)
		return text_format("Put %s on the type that %s holds, or on a struct around it.%s",
				   is_of_new ? "alignas(" LINE ")" : "#[repr(align(" LINE "))]",
				   subjects, fix_wording_aligning(it->language, it->allocator));
	if (it->language == LANGUAGE_FORTRAN)
		return text_format(
			"Allocate %s with C's aligned_alloc, through bind(c) and c_f_pointer, aligned to " LINE
			" bytes and in a multiple of that.",
			subjects);
	return text_format("Round the size of %s up to a multiple of " LINE ".%s", subjects,
			   fix_wording_aligning(LANGUAGE_C, it->allocator));
}

char *lasting_change(const struct fix *fix, const fixables *objects, bool was_pooled)
{
	const struct fixable *first = &objects->items[0];
	AUTO_FREE char *named = lasting_change_subjects(objects, true);
	AUTO_FREE char *subjects =
		named ? text_format("%s%s", first->is_part ? "the memory that holds " : "", named)
		      : NULL;
	if (!subjects)
		return NULL;
	if (fix->kind == FIX_HUGE_PAGES)
		return ask_for_huge_pages(first, subjects, was_pooled);
	if (fix->kind == FIX_ALIGN)
		return align_blocks(first, subjects);
	if (fix_places_nodes(fix->kind))
		return place_on_nodes(fix, first, subjects, was_pooled);
	if (was_pooled)
		return text_format("Keep the blocks of %s between uses, in %s or a free list.",
				   subjects, pool_in(first->language));
	return text_format("Keep %s between uses. %s%s.", subjects,
			   objects->count > 1 ? "For each: " : "To do so, ",
			   fix_wording_keeping(first->language, first->is_mapped));
}
