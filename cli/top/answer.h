/* One report on one scene. It holds all that a screen needs, so the scene may go. */
#pragma once

#include "analyzer/present/view.h"
#include "cli/top/focus.h"
#include "cli/top/live_feed.h"

/* What the command line says about every report. */
struct report_terms {
	struct filter filter;
	const char *metric, *symfs, *input;
};

struct question {
	const struct view *view;
	struct focus focus;
	bool wants_all_rows, wants_assembly;
};

struct answer {
	struct document document;
	struct map objects;	 /* that its tables mention: struct mentioned_object */
	uint64_t from_ns, to_ns; /* of a stretch */
};

struct mentioned_object {
	int64_t id;
	char *identity, *label;
};

/* What is wrong with just this report becomes its warning. */
MUST_CHECK struct error *answer_find(const struct scene *scene, const struct report_terms *terms,
				     const struct question *question, struct answer **answer);
/* One with an empty document. NULL when memory ran out. */
struct answer *answer_create(void);
void answer_free(struct answer *answer);
DEFINE_AUTO(struct answer, answer_free);
