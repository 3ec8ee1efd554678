/* Strings. Those returned are the caller's to free, and NULL when memory ran out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

MUST_CHECK PRINTF_LIKE(1, 2) char *text_format(const char *format, ...);
bool text_equal(const char *a, const char *b); /* NULL equals only NULL */
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `list`, whose words blanks part, has these `length` bytes as a word, in any case. */
bool text_lists(const char *list, const char *word, size_t length);
/* In place, and only ASCII. Returns its argument, which may be NULL. */
char *text_lower(char *text);
/* Likewise drops the blanks at both ends. */
char *text_trim(char *text);
/* What follows the last slash, in place. */
const char *text_basename(const char *path);
/* As one word for a shell, in quotes if it needs them. */
char *text_quote(const char *word);
/* Writes 2 x size digits and a terminator. */
void text_hex(char *out, const void *bytes, size_t size);

/* Replaces, in place, each byte that is not part of valid UTF-8 with '?'. */
void text_repair(char *text);
/* The same, and also control characters, so that the text cannot drive a terminal. */
void text_make_printable(char *text);
/* How many single-character edits, or swaps of neighbours, turn one word into the other. */
size_t text_distance(const char *a, const char *b);
