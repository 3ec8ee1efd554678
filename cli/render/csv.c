#include "cli/render/csv.h"

#include <math.h>

#include "analyzer/query/cell_text.h"
#include "base/text.h"

/* Spreadsheets skip blanks before they look for the sign of a formula. */
static bool looks_like_formula(const char *text)
{
	char first = text[strspn(text, " \n")];
	return first && strchr("=+-@\t\r", first);
}

static bool is_plain(const char *text)
{
	for (; *text; text++)
		if (*text < ' ' || *text > '~' || *text == ',' || *text == '"' || *text == ';')
			return false;
	return true;
}

/* Quoted, with no control character but newline and tab. */
static struct error *write_quoted(FILE *out, const char *prefix, const char *text)
{
	fprintf(out, "\"%s", prefix);
	while (*text) {
		size_t length = strcspn(text, "\"\n\t");
		AUTO_FREE char *part = strndup(text, length);
		TRY_ALLOC(part);
		text_make_printable(part);
		fputs(part, out);
		text += length;
		if (*text == '"')
			fputc('"', out);
		if (*text)
			fputc(*text++, out);
	}
	fputc('"', out);
	return NULL;
}

static struct error *write_text(FILE *out, const char *text)
{
	const char *prefix = looks_like_formula(text) ? "'" : "";
	if (!*text || !is_plain(text))
		return write_quoted(out, prefix, text);
	fputs(prefix, out);
	fputs(text, out);
	return NULL;
}

/* printf would take most of an export's time. */
char *csv_put_integer(char *out, enum column_kind kind, int64_t value)
{
	char digits[CSV_LONGEST_INTEGER], *end = digits + sizeof(digits), *start = end;
	uint64_t rest = (uint64_t)value;
	if (kind == COLUMN_HEX) {
		out = mempcpy(out, "0x", 2);
		do
			*--start = "0123456789abcdef"[rest % 16];
		while (rest /= 16);
	} else {
		if (value < 0) {
			*out++ = '-';
			rest = -rest;
		}
		do
			*--start = (char)('0' + rest % 10);
		while (rest /= 10);
	}
	return mempcpy(out, start, (size_t)(end - start));
}

struct error *csv_write_cell(FILE *out, enum column_kind kind, struct db_value value)
{
	char text[CSV_LONGEST_INTEGER];
	if (value.type == SQLITE_INTEGER)
		fwrite(text, 1, (size_t)(csv_put_integer(text, kind, value.integer) - text), out);
	else if (value.type == SQLITE_FLOAT && isfinite(value.real))
		fprintf(out, "%.15g", value.real);
	if (value.type != SQLITE_TEXT || !value.text)
		return NULL;
	if (kind != COLUMN_JSON)
		return write_text(out, value.text);
	AUTO_FREE char *list = cell_list(value.text);
	TRY_ALLOC(list);
	return write_text(out, list);
}

/* Without values, the keys. */
static struct error *write_line(FILE *out, const struct column *columns,
				const struct db_value *values, size_t count)
{
	bool first = true;
	for (size_t i = 0; i < count; i++) {
		if (columns[i].flags & SHOW_ONLY)
			continue;
		if (!TAKE_OR(first, false))
			fputc(',', out);
		TRY(values ? csv_write_cell(out, columns[i].kind, values[i])
			   : write_text(out, columns[i].key));
	}
	fputc('\n', out);
	return NULL;
}

struct error *csv_write_header(FILE *out, const struct column *columns, size_t count)
{
	return write_line(out, columns, NULL, count);
}

struct error *csv_write_row(FILE *out, const struct column *columns, const struct db_value *values,
			    size_t count)
{
	return write_line(out, columns, values, count);
}
