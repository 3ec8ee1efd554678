/* A study's verdict in words. */
#pragma once

#include "analyzer/diagnose/findings.h"
#include "analyzer/diagnose/layout/study.h"

/* Adds the table "proposal", with the new order if there is one, and the reasons as its notes. */
MUST_CHECK struct error *layout_advice_propose(const struct study *study,
					       struct document *document);
/* Adds a finding if reordering is likely to pay. */
MUST_CHECK struct error *layout_advice_find(const struct study *study, struct findings *findings);
