/*
 * The checked reader for bytes from outside. A read past the end gives zeros and sets `failed`,
 * which stays set, so a parser reads a whole structure and checks once. Little-endian.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ bytes, size ? (const uint8_t *)bytes + size : bytes, false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* Steps over `size` bytes and returns them, or NULL. They may be unaligned. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor)) {
		cursor_fail(cursor);
		return NULL;
	}
	const void *bytes = cursor->at;
	if (size)
		cursor->at += size;
	return bytes;
}

/* The same for a count that came from outside and could overflow the product. */
static inline const void *cursor_take_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;
	return cursor_take(cursor,
			   __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* A cursor over the next `size` bytes; failed, like its parent, if they are not there. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	const void *bytes = cursor_take(cursor, size);
	struct cursor slice = cursor_over(bytes, bytes ? size : 0);
	slice.failed = cursor->failed;
	return slice;
}

static inline void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
	const void *bytes = cursor_take(cursor, size);
	if (bytes)
		memcpy(out, bytes, size);
	else
		memset(out, 0, size);
}

#define CURSOR_READER(name, type)                                                                  \
	static inline type cursor_##name(struct cursor *cursor)                                    \
	{                                                                                          \
		type value;                                                                        \
		cursor_copy(cursor, &value, sizeof(value));                                        \
		return value;                                                                      \
	}
CURSOR_READER(u8, uint8_t)
CURSOR_READER(u16, uint16_t)
CURSOR_READER(u32, uint32_t)
CURSOR_READER(u64, uint64_t)

/* A NUL-terminated string in place; "" if the terminator is missing. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *nul =
		cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
	if (!nul) {
		cursor_fail(cursor);
		return "";
	}
	return cursor_take(cursor, (uint64_t)(nul - cursor->at) + 1);
}

/* For text: steps over `literal` if it comes next. Never fails the cursor. */
bool cursor_accept(struct cursor *cursor, const char *literal);
void cursor_skip_spaces(struct cursor *cursor);
/* Digits in base 10 or 16, or in base 0 either, by a 0x prefix. Fails on none and on overflow. */
uint64_t cursor_number(struct cursor *cursor, unsigned base);
/* A cursor over the text before the next `separator` (or the end); steps over both. */
struct cursor cursor_until(struct cursor *cursor, char separator);

/* LEB128 numbers, as DWARF has them. */
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
