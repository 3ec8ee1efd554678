#include "collector/preload/next.h"

#include "collector/preload/loaded_symbols.h"

struct next next;

#define RESOLVE(function) (next.function = symbols_find_next(#function))

COLD void next_resolve(void)
{
	RESOLVE(malloc);
	RESOLVE(calloc);
	RESOLVE(realloc);
	RESOLVE(reallocarray);
	RESOLVE(aligned_alloc);
	RESOLVE(memalign);
	RESOLVE(posix_memalign);
	RESOLVE(valloc);
	RESOLVE(pvalloc);
	RESOLVE(mmap);
	RESOLVE(mremap);
	RESOLVE(munmap);
	RESOLVE(free);
}
