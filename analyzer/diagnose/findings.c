#include "analyzer/diagnose/findings.h"

#include <assert.h>
#include <math.h>

#include "analyzer/diagnose/kernel_time.h"
#include "analyzer/query/account.h"
#include "analyzer/query/units.h"
#include "base/number.h"

#define FINDER(name) extern const struct finder name;
#include "analyzer/diagnose.inc"
#undef FINDER

static const struct finder *const finders[] = {
#define FINDER(name) &(name),
#include "analyzer/diagnose.inc"
};

enum {
	TEXTS_IN_FINDING = 10
};

struct finding_texts {
	const char **at[TEXTS_IN_FINDING];
};

static struct finding_texts texts_of(struct finding *finding)
{
	return (struct finding_texts){ { &finding->kind, &finding->subject, &finding->label,
					 &finding->tag, &finding->evidence, &finding->advice,
					 &finding->declaration, &finding->view, &finding->fix,
					 &finding->fixed_ids } };
}

struct error *findings_add(struct findings *findings, const struct finding *finding)
{
	assert(finding->kind);
	TRY_ALLOC(vec_push(&findings->list, *finding));
	struct finding *copy = &findings->list.items[findings->list.count - 1];
	copy->label = copy->label ?: copy->subject;
	bool copied = true;
	struct finding_texts texts = texts_of(copy);
	for (size_t i = 0; i < TEXTS_IN_FINDING; i++)
		if (*texts.at[i] && !(*texts.at[i] = strdup(*texts.at[i])))
			copied = false;
	TRY_ALLOC(copied);
	return NULL;
}

static int by_time(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	return COMPARE(a->follows_another, b->follows_another)
		       ?: COMPARE(b->time_share, a->time_share) ?: strcmp(a->kind, b->kind);
}

/* By the time at stake, but each object's first finding comes before any object's second. */
static void rank(struct findings *findings, double sampled_share)
{
	VEC_FOREACH(general, &findings->list) {
		double taken = 0;
		VEC_FOREACH(other, &findings->list)
			if (other->object_id == general->object_id && !other->part_won &&
			    !other->is_of_all_time)
				taken = fmax(taken, other->share);
		general->share =
			fmax(general->share - taken * general->part_won, general->share / 10);
	}
	VEC_FOREACH(finding, &findings->list)
		finding->time_share =
			finding->share * (finding->is_of_all_time ? 1 : sampled_share);
	vec_sort(&findings->list, by_time);
	VEC_FOREACH(finding, &findings->list)
		for (const struct finding *earlier = findings->list.items; earlier < finding;
		     earlier++)
			finding->follows_another |=
				finding->object_id && earlier->object_id == finding->object_id;
	vec_sort(&findings->list, by_time);
}

/* One reason stands for all the finders' doubts. */
static struct error *explain_thinness(const struct report *report, struct notes *doubts)
{
	const struct totals *totals = &report->totals;
	notes_clear(doubts);
	if (!totals->addressed)
		return notes_add(doubts, "Findings: cannot tell, as %s.",
				 report_why_no_data(report));
	if (2 * totals->addressed < totals->samples)
		return notes_add(
			doubts,
			"Findings: cannot tell, as only %s of %s samples have a data address.",
			format_count(totals->addressed).text, format_count(totals->samples).text);
	return notes_add(doubts, "Findings: cannot tell from %s sample%s.",
			 format_count(totals->samples).text, plural(totals->samples));
}

static struct error *ask_finder(unsigned index, struct report *report, struct findings *findings)
{
	const struct totals *totals = &report->totals;
	size_t found = findings->list.count, doubts = findings->doubts.lines.count;
	if (finders[index]->needs_no_data || totals->addressed || totals->typed)
		TRY(finders[index]->find(report, findings));
	for (; found < findings->list.count; found++)
		findings->list.items[found].finder = index;
	int64_t evidence = finders[index]->needs_no_data ? totals->samples : totals->addressed;
	if (findings->doubts.lines.count == doubts && evidence >= FEW_SAMPLES)
		findings->sure_finders |= 1U << index;
	return NULL;
}

struct error *findings_collect(struct report *report, struct findings *findings)
{
	const struct totals *totals = &report->totals;
	for (unsigned i = 0; i < COUNT_OF(finders) && totals->samples; i++)
		TRY(ask_finder(i, report, findings));
	struct account account;
	TRY(account_read(report, &account));
	rank(findings, account_sampled_share(&account, report));
	TRY(waiting_estimate(report, findings->contended_share, &findings->waiting));
	findings->too_thin = !findings->list.count && totals->addressed < FEW_SAMPLES;
	/* Few addresses are no lack of evidence where nearly all the time is arithmetic. */
	if (findings->too_thin && findings->waiting.is_minor) {
		findings->too_thin = false;
		findings->sure_finders = ~0U;
		notes_clear(&findings->doubts);
	}
	if (findings->too_thin)
		TRY(explain_thinness(report, &findings->doubts));
	if (report->metric.traits.watches_range)
		TRY(notes_add(&findings->doubts,
			      "Other data: cannot tell, as only the watched bytes were seen."));
	return kernel_time_doubt(report, findings);
}

bool findings_rule_out(const struct findings *findings, const struct finding *finding)
{
	return findings->sure_finders >> finding->finder & 1;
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
	waiting_clear(&findings->waiting);
}
