/* What is worth changing. Views contribute findings; the default report ends with the best. */
#pragma once

#include "analyzer/query/report.h"

struct finding {
	const char *kind;     /* "false sharing", "remote memory", "layout" */
	double share;	      /* the part of the metric that is at stake; it ranks them */
	int64_t object_id;    /* or 0 */
	const char *subject;  /* the object's or the type's name */
	const char *tag;      /* a few words for beside the object, "hits / misses"; or NULL */
	const char *evidence; /* a sentence */
	const char *advice;   /* a sentence or two: what to change */
	const char *view; /* the view that tells more, with its operand; or NULL for one's own */
};

/* Starts zeroed. */
struct findings {
	VEC(struct finding) list; /* with copies of their text */
	struct notes doubts;	  /* what could not be judged, and why: "Sharing: cannot tell..." */
	const char *view;	  /* that is adding to them */
};

MUST_CHECK struct error *findings_add(struct findings *findings, const struct finding *finding);
/* Asks every view, and ranks what they say. */
MUST_CHECK struct error *findings_collect(struct report *report, struct findings *findings);
/* Adds the table "findings". */
MUST_CHECK struct error *findings_tabulate(const struct findings *findings,
					   struct document *document);
void findings_clear(struct findings *findings);
#define AUTO_FINDINGS CLEANUP(findings_clear)
