#include "analyzer/names/source/allocated_bounds.h"

#include "analyzer/names/source/tokens.h"
#include "base/text.h"

/* `open` is the bracket after the array's name. */
static const char *read_bounds(struct arena *arena, const struct token *open)
{
	const struct token *close = token_closer(open), *first = open + 1;
	const char *bounds = "", *lower = "1";
	for (const struct token *at = first; bounds && close->kind && at <= close;
	     at = token_closer(at) + 1) {
		if (at < close && !token_is_any(at, ", :"))
			continue;
		const char *text = tokens_excerpt(arena, first->start, at->start);
		if (!*text || strpbrk(text, ",:&\n"))
			return NULL;
		first = at + 1;
		if (token_is(at, ":"))
			lower = text;
		else
			bounds = arena_format(arena, "%s%s%s:%s", bounds, *bounds ? "," : "",
					      TAKE_OR(lower, "1"), text);
	}
	return bounds && *bounds ? bounds : NULL;
}

const char *allocated_bounds_in(struct arena *arena, const char *line, const char *name)
{
	static const struct syntax fortran = { "!", "\"'", .is_fortran = true };
	CLEANUP(tokens_clear) struct tokens tokens = { 0 };
	if (!arena_check(arena,
			 tokens_read(&(struct source_text){ &line, 1 }, 1, &fortran, &tokens)))
		return NULL;
	bool allocates = false;
	VEC_FOREACH(token, &tokens.list) {
		allocates |= token_is_in_any_case(token, "allocate");
		if (allocates && token_is_in_any_case(token, name) && token_is(token + 1, "("))
			return read_bounds(arena, token + 1);
	}
	return NULL;
}

const char *allocated_bounds(struct naming *naming, const struct object *object)
{
	const char *extension = object->file ? strrchr(object->file, '.') : NULL;
	if (!object->variable || !object->blocks || !extension ||
	    strncasecmp(extension, ".f", 2) != 0)
		return NULL;
	const char *name = object->variable + strlen(object->variable);
	while (name > object->variable && !strchr(".%:", name[-1]))
		name--;
	const char *line =
		source_text_line(naming, object->source_module, object->file, object->line);
	return line ? allocated_bounds_in(&naming->arena, line, name) : NULL;
}
