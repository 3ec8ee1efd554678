#include "base/shortage.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_int latest;

void shortage_note(int code)
{
	if (code == ENOMEM || code == EMFILE || code == ENFILE || code == EIO)
		latest = code;
}

int shortage_latest(void)
{
	return latest;
}
