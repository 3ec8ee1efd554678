/* Readies a capture to be named later or on another machine, without reading debug information. */
#pragma once

#include "analyzer/names/analysis.h"

/*
 * Stores what only this run and this host know: the wrappers in `options`, the vdso, and a checksum
 * of each binary that has no build id.
 */
MUST_CHECK struct error *handover_store(struct db *db, const struct analysis_options *options);
/* Notes the binaries that naming will need, and those of them that will be hard to get. */
MUST_CHECK struct error *handover_warn(struct db *db, const struct analysis_options *options,
				       struct notes *notes);
