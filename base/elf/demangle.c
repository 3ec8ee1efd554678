#include "base/elf/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "base/text.h"

bool is_mangled(const char *symbol)
{
	return text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R");
}

/* The length before the first suffix such as .cold, .isra.0 or .3; Go's pkg.Name keeps its dot. */
static size_t stem_length(const char *symbol)
{
	static const char *const suffixes[] = { "cold",	 "constprop",  "isra",	   "llvm.",
						"part.", "localalias", "lto_priv", "__uniq." };
	for (const char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));) {
		if (isdigit((unsigned char)dot[1]))
			return (size_t)(dot - symbol);
		for (size_t i = 0; i < COUNT_OF(suffixes); i++)
			if (text_starts_with(dot + 1, suffixes[i]))
				return (size_t)(dot - symbol);
	}
	return strlen(symbol);
}

const char *demangle(struct arena *arena, const char *symbol)
{
	const char *stub = text_ends_with(symbol, "@plt") ? "@plt" : "";
	size_t length = MIN(stem_length(symbol), strlen(symbol) - strlen(stub));
	const char *stem = arena_format(arena, "%.*s", (int)length, symbol);
	if (!stem)
		return NULL;
	/* gfortran's __module_MOD_name. */
	const char *mark = text_starts_with(stem, "__") ? strstr(stem + 2, "_MOD_") : NULL;
	if (mark)
		return arena_format(arena, "%.*s::%s%s", (int)(mark - stem - 2), stem + 2,
				    mark + strlen("_MOD_"), stub);
	AUTO_FREE char *name =
		is_mangled(stem) ? cplus_demangle(stem, DMGL_AUTO | DMGL_ANSI) : NULL;
	return name || *stub ? arena_format(arena, "%s%s", name ?: stem, stub) : stem;
}

/* With its parameters, which tell overloads apart, and with Rust's hash for instances. */
static char *signature_of(const char *symbol)
{
	AUTO_FREE char *stem = strndup(symbol, stem_length(symbol));
	return stem ? cplus_demangle_v3(stem, DMGL_PARAMS | DMGL_ANSI) ?: TAKE(stem) : NULL;
}

bool symbols_are_one_function(const char *a, const char *b)
{
	AUTO_FREE char *left = signature_of(a), *right = signature_of(b);
	return left && text_equal(left, right);
}
