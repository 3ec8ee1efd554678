#include "base/arena.h"

#include <libiberty/objalloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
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
	if (!text || !arena->texts.entry_size)
		return text ? arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
	const char **known = map_insert(&arena->texts, text, NULL);
	return arena_check(arena, known) ? *known : NULL;
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *formatted;
	int length = vasprintf(&formatted, format, arguments);
	va_end(arguments);
	if (!arena_check(arena, length >= 0))
		return NULL;
	const char *text = arena_text(arena, formatted);
	free(formatted);
	return text;
}

void arena_clear(struct arena *arena)
{
	if (arena->blocks)
		objalloc_free(arena->blocks);
	map_clear(&arena->texts);
	*arena = (struct arena){ .texts = arena->texts };
}
