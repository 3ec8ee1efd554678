/* The gzipped profile.proto that `go tool pprof`, Parca and Pyroscope read. */
#pragma once

#include <stdio.h>

#include "analyzer/query/report.h"

/* Each stack has two values: its samples, and its amount of the report's metric. */
MUST_CHECK struct error *pprof_write(struct report *report, FILE *out);
