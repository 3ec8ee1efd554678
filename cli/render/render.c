#include "cli/render/render.h"

#include "base/text.h"
#include "cli/message.h"
#include "cli/render/csv.h"
#include "cli/render/grid.h"

struct error *render_top(const struct arguments *arguments, uint64_t *top)
{
	if (!text_equal(arguments_value(arguments, "top", NULL), "all"))
		return arguments_integer_or(arguments, "top", "'all'", 1, INT64_MAX, top);
	*top = SIZE_MAX;
	return NULL;
}

struct error *render_format(const struct arguments *arguments, enum format *format)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv", NULL
	};
	const char *name = arguments_value(arguments, "format", names[FORMAT_TABLE]);
	for (*format = 0; names[*format]; ++*format)
		if (text_equal(name, names[*format]))
			return NULL;
	return error_new("--format takes table, json or csv, not '%s'", name);
}

struct error *render_json(FILE *out, json_t *value, int indent)
{
	AUTO(json_decref) json_t *owned = value;
	/* In ASCII, no control character from a name can reach a terminal. */
	AUTO_FREE char *text = json_dumps(owned, JSON_INDENT(indent) | JSON_ENSURE_ASCII |
							 JSON_REAL_PRECISION(15));
	TRY_ALLOC(text);
	fputs(text, out);
	return NULL;
}

static struct error *render_csv(FILE *out, const struct document *document)
{
	message_notes(&document->warnings, &(size_t){ 0 });
	const struct table *table = document_table(document, document->csv_table ?: MAIN_TABLE);
	if (!table)
		return NULL;
	TRY(csv_write_header(out, table->columns.items, table->columns.count));
	for (size_t row = 0; row < table->row_count; row++)
		TRY(csv_write_row(out, table->columns.items, table_row(table, row),
				  table->columns.count));
	return NULL;
}

static void print_notes(const struct terminal *terminal, enum ink ink, const char *lead,
			const struct notes *notes)
{
	VEC_FOREACH(note, &notes->lines) {
		/* Else a newline in a name could pass for a line of ours. */
		text_make_printable(*note);
		terminal_paragraph(terminal, ink, lead, *note);
	}
}

struct error *render_text(const struct terminal *terminal, const struct document *document)
{
	FILE *out = terminal->out;
	print_notes(terminal, INK_PLAIN, "", &document->headlines);
	print_notes(terminal, INK_WARNING, "! ", &document->warnings);
	bool started = document->headlines.lines.count || document->warnings.lines.count;
	VEC_FOREACH(at, &document->tables) {
		const struct table *table = *at;
		if (table->data_only ||
		    !(table->title || table->row_count || table->notes.lines.count))
			continue;
		if (TAKE_OR(started, true))
			fputc('\n', out);
		if (table->title) {
			text_make_printable(table->title);
			terminal_paragraph(terminal, INK_BOLD, "", table->title);
		}
		if (table->row_count)
			TRY(grid_print(terminal, table, false));
		print_notes(terminal, INK_PLAIN, "", &table->notes);
	}
	if (started && document->notes.lines.count)
		fputc('\n', out);
	print_notes(terminal, INK_DIM, "", &document->notes);
	return NULL;
}

struct error *render_document(FILE *out, enum format format, const struct document *document)
{
	struct terminal terminal = terminal_of(out);
	if (format == FORMAT_TABLE)
		return render_text(&terminal, document);
	if (format == FORMAT_CSV)
		return render_csv(out, document);
	TRY(render_json(out, json_of_document(document), 2));
	fputc('\n', out);
	return NULL;
}
