#include "analyzer/diagnose/findings.h"

#include "analyzer/present/view.h"
#include "base/number.h"
#include "base/text.h"

enum {
	TEXTS_IN_FINDING = 6,
	FINDINGS_ON_SCREEN = 3,
};

struct finding_texts {
	const char **at[TEXTS_IN_FINDING];
};

static struct finding_texts texts_of(struct finding *finding)
{
	return (struct finding_texts){ { &finding->kind, &finding->subject, &finding->tag,
					 &finding->evidence, &finding->advice, &finding->view } };
}

struct error *findings_add(struct findings *findings, const struct finding *finding)
{
	TRY_ALLOC(vec_push(&findings->list, *finding));
	struct finding *copy = &findings->list.items[findings->list.count - 1];
	if (!copy->view)
		copy->view = findings->view;
	bool copied = true;
	struct finding_texts texts = texts_of(copy);
	for (size_t i = 0; i < TEXTS_IN_FINDING; i++)
		if (*texts.at[i] && !(*texts.at[i] = strdup(*texts.at[i])))
			copied = false;
	TRY_ALLOC(copied);
	return NULL;
}

static int by_share(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = COMPARE(b->share, a->share);
	return order ? order : strcmp(a->kind, b->kind);
}

struct error *findings_collect(struct report *report, struct findings *findings)
{
	for (const struct view *const *view = views; *view; view++) {
		findings->view = (*view)->name;
		if ((*view)->find)
			TRY((*view)->find(report, findings));
	}
	vec_sort(&findings->list, by_share);
	return NULL;
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

struct error *findings_tabulate(const struct findings *findings, struct document *document)
{
	static const struct column columns[] = {
		{ "share", COLUMN_SHARE, "" },
		{ "kind", COLUMN_TEXT, "", ALERT },
		{ "subject", COLUMN_NAME, "" },
		{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "tag", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "evidence", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "advice", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "view", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "story", COLUMN_DETAIL, .flags = SHOW_ONLY },
		{ 0 },
	};
	struct table *table;
	TRY(document_add_table(document, "findings", columns, &table));
	table->screen_rows = FINDINGS_ON_SCREEN;
	TRY(table_set_title(table, findings->list.count ? "Findings" : "No findings."));
	VEC_FOREACH(it, &findings->list) {
		AUTO_FREE char *story =
			text_format("%s%s%s See `loadstone report %s`.", or_empty(it->evidence),
				    it->evidence && it->advice ? " " : "", or_empty(it->advice),
				    or_empty(it->view));
		TRY_ALLOC(story);
		TRY(table_add(table, { "share", DB_REAL(it->share) }, { "kind", DB_TEXT(it->kind) },
			      { "subject", DB_TEXT(it->subject) },
			      { "object_id", DB_ID(it->object_id) }, { "tag", DB_TEXT(it->tag) },
			      { "evidence", DB_TEXT(it->evidence) },
			      { "advice", DB_TEXT(it->advice) }, { "view", DB_TEXT(it->view) },
			      { "story", DB_TEXT(story) }));
	}
	VEC_FOREACH(doubt, &findings->doubts.lines)
		TRY(notes_add(&table->notes, "%s", *doubt));
	return NULL;
}

void findings_clear(struct findings *findings)
{
	VEC_FOREACH(finding, &findings->list) {
		struct finding_texts texts = texts_of(finding);
		for (size_t i = 0; i < TEXTS_IN_FINDING; i++)
			free((char *)*texts.at[i]);
	}
	vec_free(&findings->list);
	notes_clear(&findings->doubts);
}
