/* A study's verdict in words. */
#pragma once

#include "analyzer/diagnose/layout/study.h"

/* Adds the table "proposal", with the new order if there is one, and the reasons as its notes. */
MUST_CHECK struct error *layout_advice_propose(const struct study *study,
					       struct document *document);
