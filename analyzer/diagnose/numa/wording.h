/* A verdict in the user's terms. The strings returned are the caller's, and NULL without memory. */
#pragma once

#include "analyzer/diagnose/numa/verdict.h"

/* A few fixed words, which scripts may match: "serial initialisation". Static. */
const char *wording_name(enum verdict verdict);
char *wording_evidence(enum verdict verdict, const struct usage *usage);
char *wording_advice(enum verdict verdict, const struct usage *usage);
