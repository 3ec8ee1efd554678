/* One diagnosis for each object in each recording, and the findings that follow from them. */
#pragma once

#include "analyzer/diagnose/findings.h"

/* Makes numa_diagnoses (placement.sql), and the tables that usage.h names. */
MUST_CHECK struct error *placement_diagnose_all(struct report *report);
MUST_CHECK struct error *diagnoses_find(struct report *report, struct findings *findings);
