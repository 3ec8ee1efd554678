#include "collector/process/kernel/kallsyms.h"

#include "base/cursor.h"
#include "base/number.h"
#include "base/sorted.h"
#include "base/text.h"

enum {
	PAGE_BYTES = 4096
};

/* Labels, and the linker script's symbols. Without KALLSYMS_ALL, data has no others. */
static bool is_marker(const char *name)
{
	static const char *const whole[] = { "_text",  "_stext",     "_etext",	   "_sdata",
					     "_edata", "_sinittext", "_einittext", "_end" };
	static const char *const starts[] = { ".L", "__start_", "__stop_", "__end_", "__begin_" };
	static const char *const ends[] = {
		"_start", "_stop", "_begin", "_end", "_base", "_limit"
	};
	bool is = false;
	for (size_t i = 0; i < COUNT_OF(whole); i++)
		is |= text_equal(name, whole[i]);
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		is |= text_starts_with(name, starts[i]);
	for (size_t i = 0; i < COUNT_OF(ends) && text_starts_with(name, "__"); i++)
		is |= text_ends_with(name, ends[i]);
	return is;
}

/* Functions have such names too. Markers among them are of text sections: __sched_text_start. */
static bool names_nothing(const struct kernel_symbol *symbol)
{
	return is_marker(symbol->name) &&
	       (!symbol->is_code || strstr(symbol->name, "text") || strstr(symbol->name, "_init_"));
}

/* Of the names of one address, the plainest comes last, and is the one that is found. */
static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	return COMPARE(a->start, b->start)
		?: COMPARE(names_nothing(b), names_nothing(a))
		?: COMPARE(strspn(b->name, "_"), strspn(a->name, "_"))
		?: strcmp(a->name, b->name);
}

/* "ffffffffc0123000 t name\t[module]" */
static bool parse_line(char *text, struct kernel_symbol *symbol)
{
	struct cursor line = cursor_over(text, strlen(text));
	*symbol = (struct kernel_symbol){ cursor_number(&line, 16) };
	cursor_skip_spaces(&line);
	char type = (char)cursor_u8(&line);
	cursor_skip_spaces(&line);
	/* Per-CPU variables have offsets, and hidden addresses are 0. */
	if (line.failed || !cursor_left(&line) || (int64_t)symbol->start >= 0)
		return false;
	char *rest = text + ((const char *)line.at - text);
	symbol->is_code = strchr("tTwW", type);
	symbol->name = strsep(&rest, " \t");
	symbol->module = rest && *rest == '[' ? rest : NULL;
	return true;
}

struct error *kallsyms_parse(char *text, size_t size, struct kallsyms *table)
{
	*table = (struct kallsyms){ .text = text };
	text[size] = 0;
	struct kernel_symbol symbol;
	for (char *line; (line = strsep(&text, "\r\n"));)
		TRY_ALLOC(!parse_line(line, &symbol) || vec_push(&table->symbols, symbol));
	vec_sort(&table->symbols, compare_symbols);
	/* What lies between two modules is neither's, and may be loaded later. */
	VEC_FOREACH(each, &table->symbols) {
		const struct kernel_symbol *next = each + 1;
		bool has_next = next < table->symbols.items + table->symbols.count;
		each->end = has_next ? next->start : UINT64_MAX;
		if (!has_next || !text_equal(each->module, next->module))
			each->end = MIN(each->end - 1, each->start | (PAGE_BYTES - 1)) + 1;
	}
	return NULL;
}

void kallsyms_clear(struct kallsyms *table)
{
	vec_free(&table->symbols);
	free(TAKE(table->text));
}

const struct kernel_symbol *kallsyms_at(const struct kallsyms *table, uint64_t address)
{
	const struct kernel_symbol *symbols = table->symbols.items;
	size_t count = SORTED_COUNT(i, table->symbols.count, symbols[i].start <= address);
	const struct kernel_symbol *symbol = count ? &symbols[count - 1] : NULL;
	return symbol && address < symbol->end && !names_nothing(symbol) ? symbol : NULL;
}

uint64_t kallsyms_address_of(const struct kallsyms *table, const char *name)
{
	VEC_FOREACH(symbol, &table->symbols)
		if (!symbol->module && text_equal(symbol->name, name))
			return symbol->start;
	return 0;
}
