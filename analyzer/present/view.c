#include "analyzer/present/view.h"

#include "analyzer/present/trust.h"
#include "base/text.h"

#define VIEW(name) extern const struct view view_##name;
#include "analyzer/present/views.inc"
#undef VIEW

const struct view *const views[] = {
#define VIEW(name) &view_##name,
#include "analyzer/present/views.inc"
	NULL,
};

const struct view *view_find(const char *name)
{
	for (const struct view *const *view = views; *view; view++)
		if (strcasecmp((*view)->name, name) == 0)
			return *view;
	return NULL;
}

struct error *view_build(const struct view *view, struct report *report, const char *operand,
			 struct document *document)
{
	TRY(trust_describe(report, document));
	return view->build(report, operand, document);
}

struct error *view_add_ranking(struct document *document, const char *key,
			       const struct column *columns, size_t screen_rows,
			       struct table **table)
{
	TRY(document_add_table(document, key, columns, table));
	(*table)->screen_rows = screen_rows;
	return NULL;
}
