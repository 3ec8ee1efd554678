/*
 * What is worth changing in a program. A finder looks for one kind of problem. It is a file
 * NAME_finder.c, in or below this folder, that defines `const struct finder NAME_finder`. The build
 * lists those files, and the default report, the page and `diff` show whatever they find.
 * layout/layout_finder.c is a short example.
 */
#pragma once

#include "analyzer/diagnose/patterns/waiting.h"

struct finding {
	const char *kind;	 /* "false sharing", "remote memory", "layout" */
	double share;		 /* the part of the metric that is at stake */
	bool is_of_all_time;	 /* `share` is of all CPU time instead, the kernel's included */
	int64_t object_id;	 /* or 0 */
	const char *subject;	 /* the object's name, or the type's */
	const char *label;	 /* the same as people are shown it; NULL if that is no different */
	const char *tag;	 /* a few words for beside the object, "hits / misses"; or NULL */
	const char *evidence;	 /* a sentence */
	const char *advice;	 /* a sentence or two: what to change */
	const char *declaration; /* source text to paste, in several lines; or NULL */
	const char *view; /* the view that tells more, with its operand; or NULL if none does */
	const char *fix;  /* that `loadstone try` can apply instead, as for --fix; or NULL */
	const char *fixed_ids; /* its objects, as "12,15"; NULL for just `object_id` */
	/*
	 * Set for a remedy that suits any slow memory: the part of the waiting that it can win.
	 * Time that a more particular finding of the object has at stake is then taken out of
	 * `share`.
	 */
	double part_won;

	/* findings_collect sets these. */
	double time_share;    /* of all CPU time; it ranks them */
	bool follows_another; /* of its object */
	unsigned finder;      /* the number of the one that found it */
};

/* Starts zeroed. */
struct findings {
	VEC(struct finding) list; /* with copies of their text */
	struct notes doubts;	  /* what could not be judged, and why: "Sharing: cannot tell..." */
	struct waiting waiting;
	bool too_thin;		       /* nothing was found, and nothing could be ruled out */
	unsigned sure_finders;	       /* a bit for each that had enough samples, and no doubt */
	double contended_share;	       /* of the metric, in lines that threads fight over */
	double explained_kernel_share; /* of all CPU time: the kernel's that the findings explain */
};

struct finder {
	/* Adds findings and doubts. It runs in every default report, so it must be quick. */
	struct error *(*find)(struct report *report, struct findings *findings);
	bool needs_no_data; /* it can judge samples that have no address or type */
};

MUST_CHECK struct error *findings_add(struct findings *findings, const struct finding *finding);
/* Asks every finder, and ranks what they say. */
MUST_CHECK struct error *findings_collect(struct report *report, struct findings *findings);
/* Whether `findings` would have a finding like this one of another capture, if it applied. */
bool findings_rule_out(const struct findings *findings, const struct finding *finding);
void findings_clear(struct findings *findings);
#define AUTO_FINDINGS CLEANUP(findings_clear)
