#include "collector/preload/next.h"

#include "collector/preload/loaded_symbols.h"

struct next next;

#define RESOLVE(function) next.function = (void *)next.function ?: symbols_find_next(#function);

COLD void next_resolve(void)
{
	NEXT_FUNCTIONS(RESOLVE)
}
