#include "analyzer/diagnose/findings.h"

#include <assert.h>

#include "base/number.h"

#define FINDER(name) extern const struct finder name;
#include "analyzer/diagnose.inc"
#undef FINDER

static const struct finder *const finders[] = {
#define FINDER(name) &(name),
#include "analyzer/diagnose.inc"
};

enum {
	TEXTS_IN_FINDING = 6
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
	assert(finding->kind);
	TRY_ALLOC(vec_push(&findings->list, *finding));
	struct finding *copy = &findings->list.items[findings->list.count - 1];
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
	for (size_t i = 0; i < COUNT_OF(finders); i++)
		TRY(finders[i]->find(report, findings));
	vec_sort(&findings->list, by_share);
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
