/* Linked into a program, replaces malloc with a private arena. */
#include "touch.h"

void *malloc(size_t size)
{
	static char *next;
	if (!next)
		next = MAP_FRESH(64 << 20, MAP_PRIVATE);
	char *block = next;
	next += (size + 15) & -16;
	return block;
}

void free(void *block)
{
	(void)block;
}
