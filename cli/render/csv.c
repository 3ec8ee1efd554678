#include "cli/render/csv.h"

#include <inttypes.h>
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

static struct error *write_value(FILE *out, enum column_kind kind, struct db_value value)
{
	if (value.type == SQLITE_INTEGER && kind == COLUMN_HEX)
		fprintf(out, "0x%" PRIx64, (uint64_t)value.integer);
	else if (value.type == SQLITE_INTEGER)
		fprintf(out, "%" PRId64, value.integer);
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
		TRY(values ? write_value(out, columns[i].kind, values[i])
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
