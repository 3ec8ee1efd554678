#include "base/cursor.h"

bool cursor_accept(struct cursor *cursor, const char *literal)
{
	size_t length = strlen(literal);
	if (!length || length > cursor_left(cursor) || memcmp(cursor->at, literal, length) != 0)
		return false;
	cursor->at += length;
	return true;
}

void cursor_skip_spaces(struct cursor *cursor)
{
	while (cursor_accept(cursor, " ") || cursor_accept(cursor, "\t"))
		;
}

static unsigned digit_value(uint8_t c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10U : 16;
}

uint64_t cursor_number(struct cursor *cursor, unsigned base)
{
	if (!base)
		base = cursor_accept(cursor, "0x") || cursor_accept(cursor, "0X") ? 16 : 10;
	const uint8_t *first = cursor->at;
	uint64_t value = 0;
	bool overflow = false;
	for (; cursor_left(cursor) && digit_value(*cursor->at) < base; cursor->at++) {
		overflow |= __builtin_mul_overflow(value, base, &value);
		overflow |= __builtin_add_overflow(value, digit_value(*cursor->at), &value);
	}
	if (overflow || cursor->at == first) {
		cursor_fail(cursor);
		return 0;
	}
	return value;
}

struct cursor cursor_until(struct cursor *cursor, char separator)
{
	size_t left = cursor_left(cursor);
	const uint8_t *found = left ? memchr(cursor->at, separator, left) : NULL;
	struct cursor before = cursor_slice(cursor, found ? (size_t)(found - cursor->at) : left);
	if (found)
		cursor->at++;
	return before;
}

static uint64_t read_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 ? value | UINT64_MAX << 7 << shift : value;
	}
	cursor_fail(cursor);
	return 0;
}

uint64_t cursor_uleb(struct cursor *cursor)
{
	return read_leb(cursor, false);
}

int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)read_leb(cursor, true);
}
