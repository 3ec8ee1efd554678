/* A verdict in the user's terms. The strings returned are the caller's, and NULL without memory. */
#pragma once

#include "analyzer/diagnose/numa/verdict.h"
#include "analyzer/query/units.h"

/* A few fixed words, which scripts may match: "serial initialisation". Static. */
const char *placement_name(enum placement_verdict verdict);
char *placement_advice(enum placement_verdict verdict, const struct usage *usage);
/* The argument of `try --fix` that tries the advice, or "". */
struct short_text placement_fix(enum placement_verdict verdict, const struct usage *usage);
