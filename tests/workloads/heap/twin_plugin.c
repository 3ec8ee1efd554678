/* Built twice, with code at the same offsets but another NAME and FRAME_BYTES. */
#include "touch.h"

SITE void *xmalloc(size_t size)
{
	char frame[FRAME_BYTES];
	keep(frame);
	return keep(malloc(size));
}

SITE void *NAME(void)
{
	return keep(xmalloc(BYTES));
}

void *run(void *unused)
{
	(void)unused;
	return keep(NAME());
}
