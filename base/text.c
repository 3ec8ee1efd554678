#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

char *text_format(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *text;
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return text;
}

char *text_quote(const char *word)
{
	if (*word && !strpbrk(word, " \t\n\"'\\$`&|;<>()*?[]{}#~!"))
		return strdup(word);
	char *quoted = malloc(strlen(word) * strlen("'\\''") + sizeof("''"));
	if (!quoted)
		return NULL;
	char *end = stpcpy(quoted, "'");
	for (; *word; word++)
		end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){ *word, 0 });
	memcpy(end, "'", sizeof("'"));
	return quoted;
}

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);
	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_lists(const char *list, const char *word, size_t length)
{
	for (const char *at = list; *at; at += strspn(at, " ")) {
		size_t listed = strcspn(at, " ");
		if (listed == length && strncasecmp(at, word, length) == 0)
			return true;
		at += listed;
	}
	return false;
}

char *text_lower(char *text)
{
	for (char *at = text; at && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return text;
}

char *text_trim(char *text)
{
	if (!text)
		return NULL;
	const char *start = text + strspn(text, " ");
	size_t length = strlen(start);
	while (length && start[length - 1] == ' ')
		length--;
	memmove(text, start, length);
	text[length] = 0;
	return text;
}

const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

void text_hex(char *out, const void *bytes, size_t size)
{
	for (const uint8_t *byte = bytes; size; byte++, size--) {
		*out++ = "0123456789abcdef"[*byte >> 4];
		*out++ = "0123456789abcdef"[*byte & 15];
	}
	*out = 0;
}

/* The length of the UTF-8 sequence at `text`, or 0 if it is not valid. */
static size_t decode_utf8(const uint8_t *text, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	*code = text[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code >= 0xf8)
		return 0;
	size_t length = 2 + (*code >= 0xe0) + (*code >= 0xf0);
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
	bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || reorders;
}

static void replace_unwanted(char *text, bool controls)
{
	char *out = text;
	while (*text) {
		uint32_t code;
		size_t length = decode_utf8((const uint8_t *)text, &code);
		if (!length || (controls && is_control(code))) {
			*out++ = '?';
		} else {
			memmove(out, text, length);
			out += length;
		}
		text += MAX(length, 1);
	}
	*out = 0;
}

void text_repair(char *text)
{
	replace_unwanted(text, false);
}

void text_make_printable(char *text)
{
	replace_unwanted(text, true);
}

size_t text_distance(const char *a, const char *b)
{
	enum {
		LONGEST = 40
	};
	size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
	uint8_t cost[LONGEST + 1][LONGEST + 1] = { 0 };
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	}
	return cost[rows][columns];
}
