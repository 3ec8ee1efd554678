#include "analyzer/names/dwarf/library.h"

#include <fnmatch.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

bool library_has_file(const char *path)
{
	static const char *const patterns[] = {
		"*/include/c++/*",
		"/usr/include/*",
		"*/lib/gcc/*",
		"*/lib/clang/*",
		"/rustc/*",
		"/rust/deps/*",
		"*/library/alloc/src/*",
		"*/library/core/src/*",
		"*/library/std/src/*",
	};
	for (size_t i = 0; path && i < COUNT_OF(patterns); i++)
		if (!fnmatch(patterns[i], path, 0))
			return true;
	return false;
}

const char *library_owner(const char *function)
{
	if (function[0] != '<')
		return function;
	const char *as = strstr(function, " as "), *path = strstr(function, "::");
	return as && path > as ? as + strlen(" as ") : function + 1 + strspn(function + 1, "&[*");
}

bool library_has_function(const char *name)
{
	static const char *const namespaces[] = {
		"std::",  "__gnu_cxx::", "operator new", "operator delete", "alloc::",
		"core::", "hashbrown::", "__rust_",	 "__rdl_",	    "__rg_",
	};
	for (size_t i = 0; name && i < COUNT_OF(namespaces); i++)
		if (text_starts_with(library_owner(name), namespaces[i]))
			return true;
	return false;
}
