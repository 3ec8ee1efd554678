/* Finds objects whose cache lines threads fight over, and the locks among them. */
#include <math.h>

#include "analyzer/diagnose/findings.h"
#include "analyzer/diagnose/sharing/remedy.h"
#include "analyzer/diagnose/waiting/lock_findings.h"
#include "analyzer/query/phrase.h"
#include "base/fix.h"
#include "base/number.h"

enum {
	MOST_ROWS = 1 << 15 /* of samples to read, which keeps the default report quick */
};

/* False sharing is cheap to fix, and much of a store's cost lands elsewhere, so its bar is low. */
static const double LEAST_FALSE_SHARE = 0.0005;
/* Every threaded program has some true sharing, and curing it takes a new design. */
static const double LEAST_TRUE_SHARE = 0.02;

/* The lines of one object make one finding, which its costliest line describes. */
static struct finding *find_twin(struct findings *findings, const struct finding *finding)
{
	VEC_FOREACH(other, &findings->list)
		if (other->object_id == finding->object_id &&
		    text_equal(other->kind, finding->kind))
			return other;
	return NULL;
}

/* Whether the two would be on different lines, if each block started one. */
static bool aligning_parts(const struct side *low, const struct side *high)
{
	return !side_same_block(low, high) ||
	       (low->element_bytes % CACHE_LINE_BYTES == 0 &&
		low->offset / CACHE_LINE_BYTES != high->offset / CACHE_LINE_BYTES);
}

static struct error *add_finding(struct report *report, const struct shared_line *line,
				 struct findings *findings)
{
	bool is_false = line->verdict & VERDICT_FALSE;
	struct finding finding = {
		.kind = is_false ? "false sharing" : "true sharing",
		.share = fmax(sharing_share(report, line), sharing_store_share(report, line)),
		.view = "sharing",
	};
	if (finding.share < (is_false ? LEAST_FALSE_SHARE : LEAST_TRUE_SHARE))
		return NULL;
	AUTO_SIDES struct sides sides = { 0 };
	TRY(sides_find(report->db, line, &sides));
	finding.object_id = sides.busiest->object_id;
	findings->contended_share += finding.share;
	struct finding *twin = find_twin(findings, &finding);
	if (twin) {
		twin->share = fmin(twin->share + finding.share, 1);
		return NULL;
	}

	struct conflict conflict = conflict_of(&sides, line->verdict);
	const struct side *low = MIN(conflict.writer, conflict.other);
	const struct side *high = MAX(conflict.writer, conflict.other);
	AUTO_FREE char *tag = text_equal(low->tag, high->tag)
				      ? strdup(low->tag)
				      : text_format("%s / %s", low->tag, high->tag);
	AUTO_FREE char *objects = sharing_advice_name_objects(&sides, BY_NAME);
	AUTO_FREE char *labels = sharing_advice_name_objects(&sides, BY_LABEL);
	AUTO_FREE char *evidence = sharing_advice_evidence(line, &sides);
	AUTO_REMEDY struct remedy remedy = { 0 };
	TRY(remedy_find(report->db, line, &sides, &remedy));
	AUTO_FREE char *ids =
		phrase_append_id(phrase_append_id(strdup(""), low->object_id), high->object_id);
	TRY_ALLOC(tag && objects && labels && evidence && ids);
	if (is_false && low != high && aligning_parts(low, high)) {
		finding.fix = fix_kind_names[FIX_ALIGN];
		finding.fixed_ids = ids;
	}
	finding.subject = *objects ? objects : "unknown memory";
	finding.label = *labels ? labels : NULL;
	finding.tag = tag;
	finding.evidence = evidence;
	finding.advice = remedy.advice;
	finding.declaration = remedy.declaration;
	return findings_add(findings, &finding);
}

static struct error *add_line(struct report *report, const struct shared_line *line,
			      struct contended_locks *locks, struct findings *findings)
{
	bool has_lock = false;
	if (line->verdict & VERDICT_TRUE)
		TRY(contended_locks_add(locks, report, line, &has_lock));
	return has_lock && line->verdict == VERDICT_TRUE ? NULL
							 : add_finding(report, line, findings);
}

static struct error *find(struct report *report, struct findings *findings)
{
	AUTO_SHARING struct sharing sharing = { 0 };
	TRY(sharing_find(report, MOST_ROWS, &sharing));
	CLEANUP(contended_locks_clear) struct contended_locks locks = { 0 };
	TRY(contended_locks_prepare(report->db));
	size_t before = findings->list.count;
	for (size_t i = 0; i < MIN(sharing.lines.count, MOST_SHARED_LINES); i++)
		TRY(add_line(report, &sharing.lines.items[i], &locks, findings));
	TRY(lock_findings_add(report, &sharing, &locks, findings));
	if (findings->list.count > before)
		return NULL;
	/* Lines too cheap for a finding do not settle a doubt about the others. */
	sharing.lines.count = 0;
	return sharing_advice_doubts(&sharing, &findings->doubts);
}

const struct finder sharing_finder = { .find = find };
