#include "analyzer/names/dwarf/library.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

bool library_has_file(const char *path)
{
	static const char *const starts[] = { "/usr/include/", "/rustc/", "/rust/deps/" };
	static const char *const parts[] = {
		"/include/c++/",       "/lib/gcc/",	     "/lib/clang/",
		"/library/alloc/src/", "/library/core/src/", "/library/std/src/",
	};
	for (size_t i = 0; path && i < COUNT_OF(starts); i++)
		if (text_starts_with(path, starts[i]))
			return true;
	for (size_t i = 0; path && i < COUNT_OF(parts); i++)
		if (strstr(path, parts[i]))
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

bool library_is_iterator(const char *name)
{
	/* As in core::slice::iter::Chunks, hash::map::IterMut and std::_Deque_iterator. */
	static const char *const parts[] = { "::iter", "::Iter", "_iterator" };
	for (size_t i = 0; name && i < COUNT_OF(parts); i++)
		if (memmem(name, strcspn(name, "<"), parts[i], strlen(parts[i])))
			return true;
	return false;
}

bool library_has_go_name(const char *name)
{
	/* "map" and "noalg" are the compiler's own. */
	static const char *const roots[] = {
		"archive",  "bufio",	"bytes",  "cmp",   "compress", "container", "context",
		"crypto",   "database", "debug",  "embed", "encoding", "errors",    "expvar",
		"flag",	    "fmt",	"go",	  "hash",  "html",     "image",	    "index",
		"internal", "io",	"iter",	  "log",   "map",      "maps",	    "math",
		"mime",	    "net",	"noalg",  "os",	   "path",     "plugin",    "reflect",
		"regexp",   "runtime",	"slices", "sort",  "strconv",  "strings",   "sync",
		"syscall",  "testing",	"text",	  "time",  "unicode",  "unique",    "vendor",
		"weak",
	};
	size_t path = strcspn(name, " <[*("), root = strcspn(name, "./");
	if (root >= path)
		return true;
	/* A path may start with a host: go.uber.org/zap. */
	if (name[root] == '.' && memchr(name, '/', path))
		return false;
	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (strlen(roots[i]) == root && text_starts_with(name, roots[i]))
			return true;
	return false;
}
