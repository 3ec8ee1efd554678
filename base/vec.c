#include "base/vec.h"

#include "base/number.h"

bool vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t grown = MAX(MAX(needed, 8), *capacity * 2);
	void *old;
	memcpy(&old, items, sizeof(old));
	void *moved = reallocarray(old, grown, item_size);
	if (!moved)
		return false;
	memcpy(items, &moved, sizeof(moved));
	*capacity = grown;
	return true;
}
