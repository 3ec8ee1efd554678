#include "analyzer/naming/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

char *demangle(const char *symbol)
{
	char *name = cplus_demangle(symbol, DMGL_AUTO | DMGL_ANSI);
	return name ? name : strdup(symbol);
}
