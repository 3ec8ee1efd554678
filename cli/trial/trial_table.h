/* The results of `loadstone try`, as a document. */
#pragma once

#include "analyzer/diagnose/trial/choices.h"
#include "collector/trial/trial.h"

MUST_CHECK struct error *trial_table_start(struct document *document);
/* The trial has at least one pair. */
MUST_CHECK struct error *trial_table_add(struct document *document, const struct fix_choice *choice,
					 const struct fix_trial *trial);
/* "1.42 (1.30 to 1.55)", or as much as is known. The caller's to free. */
char *trial_table_speedup(const struct paired_times *times);
