/* Decides from the samples on one cache line whether threads fight over it, and how. */
#pragma once

#include "analyzer/diagnose/sharing/touch.h"

enum sharing_verdict {
	VERDICT_NONE = 0,
	VERDICT_FALSE = 1, /* a thread writes bytes that another on the line does not use */
	VERDICT_TRUE = 2,  /* a thread writes bytes that another does use */
	VERDICT_BOTH = VERDICT_FALSE | VERDICT_TRUE,
};

/* A handover is a sample that follows another thread's on its line, one of the two writing. */
struct handovers {
	int64_t same;  /* with bytes in common */
	int64_t apart; /* without */
	int64_t bytes; /* the sum of their widths */
};

struct judgement {
	enum sharing_verdict verdict;
	bool is_suspect; /* no verdict, but some signs of sharing */
	struct handovers handovers;
	struct handovers close; /* without a verdict: those that were quick, in a stretch or not */
};

/* `touches` are those of one line, by time. Marks the ones that lie in a contended stretch. */
MUST_CHECK struct error *judge_line(struct touch *touches, size_t count,
				    struct judgement *judgement);
/* Whether they meet on the same bytes far more rarely than threads that share them all would. */
bool handovers_keep_apart(const struct handovers *handovers);
/* "false", "true" or "both". */
const char *verdict_name(enum sharing_verdict verdict);
