/*
 * The input's first line is a digit for the language, then the names of a struct and its members;
 * "-" is an anonymous one. The rest is the source in which its declaration is sought.
 */
#include "analyzer/names/source/allocated_bounds.h"
#include "analyzer/names/source/quotation.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_MEMBERS = 16,
	MOST_LINES = 256,
};

static const char *next_name(char **words)
{
	const char *word = strsep(words, " ");
	return text_equal(word, "-") ? NULL : word;
}

/* As a compiler would say: the first line that has the name, from that of the member before. */
static int64_t line_of(const struct source_text *source, const char *name, int64_t from)
{
	for (size_t i = (size_t)from - 1; name && i < source->line_count; i++)
		if (strstr(source->lines[i], name))
			return (int64_t)i + 1;
	return from + 1;
}

static void quote(struct arena *arena, const struct source_text *source, char *words)
{
	static const uint64_t languages[] = { DW_LANG_C11, DW_LANG_C_plus_plus, DW_LANG_Rust,
					      DW_LANG_Go, DW_LANG_Fortran90 };
	struct attribute language = { DW_AT_language };
	language.number = languages[(uint8_t)(*strsep(&words, " ") - '0') % COUNT_OF(languages)];
	struct unit unit = { .root = { .attributes = &language, .attribute_count = 1 } };
	struct type type = { .die = &(struct die){ &unit, .children_read = true } };

	struct quoted_member members[MOST_MEMBERS] = { 0 };
	struct quotation model = { arena, &type, next_name(&words), members }, found;
	for (int64_t line = 1; words && model.count < MOST_MEMBERS; model.count++) {
		members[model.count].name = next_name(&words);
		members[model.count].line = line = line_of(source, members[model.count].name, line);
	}
	if (!model.count)
		return;
	for (size_t i = 0; model.name && i < source->line_count; i++)
		allocated_bounds_in(arena, source->lines[i], model.name);
	if (!quotation_search(source, SIZE_MAX, &model, &found))
		return;
	for (size_t i = 0; i < found.count; i++)
		if (!found.members[i].text || !found.members[i].comment)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup(size ? (const char *)data : "", size);
	char *rest = text, *words = strsep(&rest, "\n");
	const char *lines[MOST_LINES];
	struct source_text source = { lines };
	while (rest && source.line_count < MOST_LINES)
		lines[source.line_count++] = strsep(&rest, "\n");
	CLEANUP(arena_clear) struct arena arena = { 0 };
	if (words)
		quote(&arena, &source, words);
	return 0;
}
