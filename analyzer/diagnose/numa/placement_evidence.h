/* What a verdict rests on, in the user's terms. */
#pragma once

#include "analyzer/diagnose/numa/verdict.h"

/* The caller's to free; NULL without memory. */
char *placement_evidence(enum placement_verdict verdict, const struct usage *usage);
