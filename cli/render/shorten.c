#include "cli/render/shorten.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/render/terminal.h"

#define ELLIPSIS "…"

enum {
	ELLIPSIS_BYTES = sizeof(ELLIPSIS) - 1,
	DEEPEST_NESTING = 8,
	LEAST_FUNCTION_WIDTH = 8,
};

/* Puts `with` in place of [from, to), unless that would take more bytes. Returns what follows. */
static char *replace(char *from, char *to, const char *with)
{
	size_t length = strlen(with);
	if ((size_t)(to - from) < length)
		return to;
	memmove(from + length, to, strlen(to) + 1);
	return mempcpy(from, with, length);
}

/* Keeps so many columns of the start and of the end. */
static void cut_between(char *text, size_t head, size_t tail)
{
	size_t width = width_of(text);
	char *to = text + bytes_within(text, width - tail);
	while (width_of(to) > tail)
		to += bytes_within(to, 2);
	char *from = text + bytes_within(text, head);
	while (to - from < ELLIPSIS_BYTES && head)
		from = text + bytes_within(text, --head);
	replace(from, to, to - from < ELLIPSIS_BYTES ? "" : ELLIPSIS);
}

void shorten_text(char *text, size_t width)
{
	if (width && width_of(text) > width)
		cut_between(text, width - 1, 0);
}

/* Whether a bracket belongs to the name of an operator, or to an arrow. */
static bool is_operator(const char *name, const char *at)
{
	static const char word[] = "operator";
	if (*at == '>' && at > name && at[-1] == '-')
		return true;
	while (at > name && at[-1] == *at)
		at--;
	size_t length = strlen(word);
	return (size_t)(at - name) >= length && text_starts_with(at - length, word);
}

/* Empties the brackets that lie at `depth`. After a space they hold a place: "f (a.c:1)". */
static void empty_brackets(char *name, const char pair[2], int depth)
{
	char *inside = NULL;
	int level = 0;
	for (char *at = name; *at; at++) {
		if (*at == pair[0] && (*at == '(' || !is_operator(name, at))) {
			if (++level == depth)
				inside =
					*at == '(' && (at == name || at[-1] == ' ') ? NULL : at + 1;
		} else if (*at == pair[1] && level && (*at == ')' || !is_operator(name, at))) {
			if (level-- == depth && inside)
				at = replace(inside, at, ELLIPSIS);
		}
	}
}

/* Drops the first scope of the name, or the first folder of a path. */
static bool drop_outermost(char *name)
{
	bool path = *name == '/' || text_starts_with(name, ELLIPSIS "/");
	const char *separator = path ? "/" : "::";
	char *first = strstr(name, separator);
	if (!first)
		return false;
	char *start = first;
	while (start > name && start[-1] != ' ')
		start--;
	/* What was dropped before, or is too short to be worth an ellipsis, goes with the next. */
	char *end = first;
	while (end && end - start <= ELLIPSIS_BYTES)
		end = strstr(end + 1, separator);
	if (!end)
		return false;
	replace(start, end, ELLIPSIS);
	return true;
}

/* In "function (file:line)", the file says least. */
static void shorten_file(char *name, size_t width)
{
	char *open = strrchr(name, '('), *colon = strrchr(name, ':');
	if (!open || open == name || open[-1] != ' ' || !colon || colon < open)
		return;
	size_t file = width_of(open + 1) - width_of(colon), excess = width_of(name) - width;
	if (file > ELLIPSIS_BYTES)
		cut_between(open + 1, file > excess ? file - excess - 1 : 0, width_of(colon));
}

void shorten_name(char *name, size_t width)
{
	static const char *const noise[] = { "__cxx11::", "__1::", "(anonymous namespace)::" };
	if (width_of(name) <= width)
		return;
	/* In quotes it is a line of source, whose start says most. */
	size_t tail = *name == '"' ? width_of(strrchr(name, '"')) : 0;
	if (tail && tail + 1 < width) {
		cut_between(name, width - tail - 1, tail);
		return;
	}
	for (size_t i = 0; i < COUNT_OF(noise); i++)
		for (char *at = name; (at = strstr(at, noise[i]));)
			replace(at, at + strlen(noise[i]), "");
	if (width_of(name) > width)
		empty_brackets(name, "()", 1);
	for (int depth = DEEPEST_NESTING; depth && width_of(name) > width; depth--)
		empty_brackets(name, "<>", depth);
	if (width_of(name) > width &&
	    (text_starts_with(name, "struct ") || text_starts_with(name, "class ")))
		replace(name, strchr(name, ' ') + 1, "");
	while (width_of(name) > width && drop_outermost(name))
		;
	if (width_of(name) > width)
		shorten_file(name, width);
	if (width && width_of(name) > width)
		cut_between(name, width / 2, (width - 1) / 2);
}

void shorten_site(char *site, size_t width)
{
	char *open = strrchr(site, '(');
	if (width_of(site) <= width || !open || open == site || open[-1] != ' ' ||
	    !text_ends_with(open, ")")) {
		shorten_name(site, width);
		return;
	}
	if (width >= width_of(open - 1) + LEAST_FUNCTION_WIDTH) {
		open[-1] = 0;
		shorten_name(site, width - width_of(open) - 1);
		char *end = strchr(site, 0);
		*end = ' ';
		replace(end + 1, open, "");
		return;
	}
	strchr(open, 0)[-1] = 0;
	replace(site, open + 1, "");
	shorten_name(site, width);
}
