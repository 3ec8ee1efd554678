/* What a report can say of the CPU time in the kernel, which no finder looks into. */
#pragma once

#include "analyzer/diagnose/findings.h"

/* Adds a doubt if that time is large, and the findings do not explain most of it. */
MUST_CHECK struct error *kernel_time_doubt(struct report *report, struct findings *findings);
