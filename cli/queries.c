#include "cli/queries.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/message.h"
#include "contrib/queries.inc"

static const struct {
	const char *name, *text;
} queries[] = {
#define QUERY(name, text) { name, text },
#include "contrib/queries.inc" /* NOLINT(readability-duplicate-include) */
};

struct error *queries_find(const char *name, const char **text)
{
	AUTO_FREE char *plain =
		strndup(name, strlen(name) - (text_ends_with(name, ".sql") ? strlen(".sql") : 0));
	TRY_ALLOC(text_lower(plain));
	for (char *at = plain; (at = strchr(at, '_'));)
		*at = '-';
	const char *names[COUNT_OF(queries) + 1] = { 0 };
	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		*text = queries[i].text;
		if (text_equal(queries[i].name, plain))
			return NULL;
		names[i] = queries[i].name;
	}
	return message_unknown("query", "", name, names);
}

void queries_list(FILE *out)
{
	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		const char *question = queries[i].text + strspn(queries[i].text, "- ");
		fprintf(out, "  %-18s %.*s\n", queries[i].name, (int)strcspn(question, "\n"),
			question);
	}
}
