/* Takes over its caller's block, and gives it a new one. */
#include "touch.h"

void *exchange(void *block, size_t size)
{
	free(block);
	return keep(malloc(size));
}
