#include "base/arena.h"

#include <libiberty/objalloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *arena_allocate(struct arena *arena, size_t count, size_t item_size)
{
	if (!arena->blocks)
		arena->blocks = objalloc_create();
	ptrdiff_t size;
	void *bytes = NULL;
	if (arena->blocks && !__builtin_mul_overflow(count, item_size, &size))
		bytes = objalloc_alloc(arena->blocks, (size_t)size);
	arena->failed |= !bytes;
	return bytes ? memset(bytes, 0, (size_t)size) : NULL;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_size)
{
	void *copy = arena_allocate(arena, count, item_size);
	return copy && count ? memcpy(copy, items, count * item_size) : copy;
}

const char *arena_text(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	char *text = length < 0 ? NULL : arena_allocate(arena, (size_t)length + 1, 1);
	if (!text)
		return NULL;
	va_start(arguments, format);
	vsnprintf(text, (size_t)length + 1, format, arguments);
	va_end(arguments);
	return text;
}

void arena_clear(struct arena *arena)
{
	if (arena->blocks)
		objalloc_free(arena->blocks);
	*arena = (struct arena){ 0 };
}
