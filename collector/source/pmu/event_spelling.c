#include "collector/source/pmu/event_spelling.h"

#include <ctype.h>

#include "base/number.h"
#include "base/text.h"

static int peek(const struct cursor *text)
{
	return cursor_left(text) ? *text->at : 0;
}

static struct error *expected(const char *what, const struct cursor *text)
{
	if (!cursor_left(text))
		return error_new("expected %s at the end", what);
	return error_new("expected %s at '%.*s'", what, (int)MIN(cursor_left(text), 40),
			 (const char *)text->at);
}

/* Names become file names in sysfs, so they hold no slash and start with no dot. */
static struct error *read_name(struct cursor *text, char name[SPELLING_NAME_SIZE])
{
	size_t length = 0;
	cursor_skip_spaces(text);
	for (int c; (c = peek(text)) && (isalnum(c) || c == '_' || (length && strchr("-.", c)));) {
		if (length == SPELLING_NAME_SIZE - 1)
			return error_new("a name is longer than %zu characters", length);
		name[length++] = (char)cursor_u8(text);
	}
	name[length] = 0;
	return length ? NULL : expected("a name", text);
}

static struct error *read_modifiers(struct cursor *text, struct modifiers *modifiers)
{
	cursor_accept(text, ":");
	while (isalpha(peek(text))) {
		char letter = (char)cursor_u8(text);
		modifiers->user |= letter == 'u';
		modifiers->kernel |= letter == 'k';
		modifiers->hypervisor |= letter == 'h';
		modifiers->precise += letter == 'p';
		modifiers->most_precise |= letter == 'P';
		/* H, for the host and not its guests, is what every event does anyway. */
		if (!strchr("ukhpPH", letter))
			return error_new("unknown modifier '%c': use u, k, h, H, p, pp, ppp or P",
					 letter);
		if (modifiers->precise > 3)
			return error_new("ppp is the highest precision");
	}
	return NULL;
}

static struct error *read_event(struct cursor *text, struct spellings *spellings)
{
	cursor_skip_spaces(text);
	struct spelling spelling = { .text = *text };
	TRY(read_name(text, spelling.name));
	if (text_equal(spelling.name, "mem") && peek(text) == ':')
		return error_new("breakpoints are set with --watch SYMBOL");
	spelling.has_terms = cursor_accept(text, "/");
	if (spelling.has_terms) {
		spelling.terms = cursor_until(text, '/');
		if (spelling.terms.end == text->at)
			return expected("a closing '/'", text);
	}
	TRY(read_modifiers(text, &spelling.modifiers));
	spelling.text.end = text->at;
	TRY_ALLOC(vec_push(&spellings->list, spelling));
	return NULL;
}

/* The braces are not kept: sampling events need no group but the one that PEBS makes itself. */
static struct error *read_group(struct cursor *text, struct spellings *spellings)
{
	size_t first = spellings->list.count;
	do {
		TRY(read_event(text, spellings));
	} while (cursor_accept(text, ","));
	if (!cursor_accept(text, "}"))
		return expected("',' or '}'", text);
	struct cursor modifiers = *text;
	for (size_t i = first; i < spellings->list.count; i++) {
		*text = modifiers;
		TRY(read_modifiers(text, &spellings->list.items[i].modifiers));
	}
	return NULL;
}

struct error *event_spelling_parse(const char *list, struct spellings *spellings)
{
	struct cursor text = cursor_over(list, strlen(list));
	do {
		cursor_skip_spaces(&text);
		TRY(cursor_accept(&text, "{") ? read_group(&text, spellings)
					      : read_event(&text, spellings));
		cursor_skip_spaces(&text);
	} while (cursor_accept(&text, ","));
	return cursor_left(&text) ? expected("','", &text) : NULL;
}

struct error *event_spelling_next_term(struct cursor *terms, struct event_term *term)
{
	struct cursor text = cursor_until(terms, ',');
	*term = (struct event_term){ .value = 1 };
	TRY(read_name(&text, term->name));
	term->has_value = cursor_accept(&text, "=");
	if (term->has_value && text_equal(term->name, "name")) {
		cursor_accept(&text, "'");
		term->text = cursor_until(&text, '\'');
	} else if (term->has_value) {
		term->value = cursor_number(&text, 0);
	}
	cursor_skip_spaces(&text);
	if (text.failed || cursor_left(&text))
		return error_new("the value of '%s' is not a number", term->name);
	return NULL;
}
