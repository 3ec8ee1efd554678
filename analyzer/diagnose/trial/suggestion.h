/* The `loadstone try` that a finding suggests. */
#pragma once

#include "analyzer/diagnose/findings.h"
#include "analyzer/diagnose/trial/fixable.h"

/* The finding's objects that its fix can be applied to; none if it has no fix. */
MUST_CHECK struct error *suggestion_objects(struct report *report, const struct finding *finding,
					    fixables *objects);
/* The command to paste, or NULL. */
MUST_CHECK struct error *suggestion_command(struct report *report, const struct finding *finding,
					    char **command);
