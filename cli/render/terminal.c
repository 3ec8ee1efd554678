#include "cli/render/terminal.h"

#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/pager.h"

enum {
	DEFAULT_WIDTH = 80,
	LEAST_WIDTH = 20,
	MOST_WIDTH = 1000,
	PARAGRAPH_WIDTH = 120, /* longer lines of prose are hard to read */
	LONGEST_CHARACTER = 4,
};

/* Between the items of a line, which is best broken there. */
#define SEPARATOR " · "

static const char *setting(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

static bool locale_is_utf8(void)
{
	const char *locale = setting("LC_ALL") ?: setting("LC_CTYPE") ?: setting("LANG");
	return locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
}

bool terminal_wants_colour(void)
{
	return !setting("NO_COLOR") && !text_equal(getenv("TERM"), "dumb");
}

struct terminal terminal_of(FILE *out)
{
	struct winsize size;
	int fd = pager_destination(out);
	if (!isatty(fd) || ioctl(fd, TIOCGWINSZ, &size))
		return (struct terminal){ out };
	const char *columns = setting("COLUMNS");
	size_t width = (columns ? strtoul(columns, NULL, 10) : 0) ?: size.ws_col ?: DEFAULT_WIDTH;
	return (struct terminal){
		.out = out,
		.width = MIN(MAX(width, LEAST_WIDTH), MOST_WIDTH),
		.colour = terminal_wants_colour(),
		.ascii = !locale_is_utf8(),
	};
}

size_t character_length(const char *text)
{
	size_t length = 1;
	while (length < LONGEST_CHARACTER && (uint8_t)*text >= 0xc0 &&
	       ((uint8_t)text[length] & 0xc0) == 0x80)
		length++;
	return length;
}

size_t character_width(const char *text)
{
	static locale_t utf8;
	if ((uint8_t)*text < 0x80 || !(utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
		return 1;
	locale_t before = uselocale(utf8);
	wchar_t code = L'?';
	mbrtowc(&code, text, character_length(text), &(mbstate_t){ 0 });
	int width = wcwidth(code);
	uselocale(before);
	return width < 0 ? 1 : (size_t)width;
}

size_t width_of(const char *text)
{
	size_t width = 0;
	for (; *text; text += character_length(text))
		width += character_width(text);
	return width;
}

size_t bytes_within(const char *text, size_t width)
{
	const char *end = text;
	for (size_t used = 0; *end && (used += character_width(end)) <= width;)
		end += character_length(end);
	return (size_t)(end - text);
}

size_t bytes_of_line(const char *text, size_t width)
{
	size_t line = strcspn(text, "\n"), fits = bytes_within(text, width);
	if (line <= fits)
		return line;
	size_t indent = strspn(text, " ");
	for (size_t end = fits; end > fits / 2; end--)
		if (text_starts_with(text + end, SEPARATOR))
			return end;
	for (size_t end = fits; end > indent; end--)
		if (text[end] == ' ')
			return end;
	return fits ?: character_length(text);
}

const char *after_line(const char *text, size_t bytes)
{
	text += bytes;
	if (text_starts_with(text, SEPARATOR))
		return text + strlen(SEPARATOR);
	return text + (*text == '\n' ? 1 : strspn(text, " "));
}

static const char *in_ascii(const char *character)
{
	static const char *const stand_ins[][2] = {
		{ "·", "|" }, { "±", "~" }, { "…", "~" }, { "─", "-" }, { "█", "#" }, { "×", "x" },
	};
	for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
		if (text_equal(character, stand_ins[i][0]))
			return stand_ins[i][1];
	return character;
}

static void write_printable(const struct terminal *terminal, const char *text, size_t bytes)
{
	for (const char *end = text + bytes; text < end; text += character_length(text)) {
		char character[LONGEST_CHARACTER + 1] = { 0 };
		memcpy(character, text, character_length(text));
		text_make_printable(character);
		fputs(terminal->ascii ? in_ascii(character) : character, terminal->out);
	}
}

static void set_ink(const struct terminal *terminal, enum ink ink, bool on)
{
	static const char *const codes[] = {
		[INK_BOLD] = "1", [INK_DIM] = "2",   [INK_WARNING] = "33",
		[INK_HOT] = "31", [INK_WARM] = "33", [INK_COOL] = "36",
	};
	if (terminal->marks && ink != INK_PLAIN)
		fprintf(terminal->out, SCREEN_INK "%d", on ? ink : INK_PLAIN);
	else if (terminal->colour && ink != INK_PLAIN)
		fprintf(terminal->out, "\033[%sm", on ? codes[ink] : "0");
}

void terminal_write(const struct terminal *terminal, enum ink ink, const char *text, size_t bytes)
{
	set_ink(terminal, ink, true);
	write_printable(terminal, text, bytes);
	set_ink(terminal, ink, false);
}

void terminal_repeat(const struct terminal *terminal, enum ink ink, const char *text, size_t times)
{
	set_ink(terminal, ink, true);
	while (times--)
		write_printable(terminal, text, strlen(text));
	set_ink(terminal, ink, false);
}

void terminal_paragraph(const struct terminal *terminal, enum ink ink, const char *lead,
			const char *text)
{
	size_t indent = width_of(lead);
	size_t room = terminal->width ? MIN(terminal->width, PARAGRAPH_WIDTH) - indent : SIZE_MAX;
	for (const char *line = text; *line;) {
		size_t bytes = bytes_of_line(line, room);
		if (line == text)
			terminal_write(terminal, ink, lead, strlen(lead));
		else
			terminal_repeat(terminal, INK_PLAIN, " ", indent);
		terminal_write(terminal, ink, line, bytes);
		fputc('\n', terminal->out);
		line = after_line(line, bytes);
	}
}

void terminal_source(const struct terminal *terminal, const char *indent, const char *text)
{
	for (bool starts_line = true; *text;) {
		if (starts_line && *text != '\n')
			fputs(indent, terminal->out);
		size_t bytes = strcspn(text, "\t\n");
		terminal_write(terminal, INK_COOL, text, bytes);
		text += bytes;
		starts_line = *text != '\t';
		fputc(starts_line ? '\n' : '\t', terminal->out);
		text += *text != 0;
	}
}
